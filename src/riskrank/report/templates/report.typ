// Lays out report.json. Libertinus Serif comes with Typst, and each chart carries its own font.
#let data = json("report.json")
#let (ink, muted, rule, wash, accent) = ("#1c2733", "#55616e", "#d5dce3", "#f3f6f9", "#15568c").map(rgb)
#let tones = (
  problem: ("#b3261e", "#ffffff"),
  warning: ("#fbe3b3", "#633a00"),
  note: ("#e6ebf0", "#3c4855"),
  good: ("#d5efe2", "#0d5a3a"),
)
#let statuses = (green: tones.good, amber: tones.warning, red: ("#f9dcd9", "#8c1d18"))
#let is-pack = data.reports.len() > 1
#let is-long(source) = source.at("long", default: false)

// A word too long for its place may break anywhere.
#let fitted(words) = if words.contains(regex("\\S{7}")) {
  layout(room => {
    show regex("\\S{7,}"): word => context {
      if measure(word).width > room.width { word.text.clusters().map(box).join(h(0pt)) } else { box(word) }
    }
    words
  })
} else { words }
#let small(words) = text(8.4pt, muted, fitted(words))
#let caption(title) = block(sticky: true, below: 6pt, text(10.5pt, weight: "bold", fitted(title)))

#set document(title: data.title, date: none)
#set text(10pt, ink, font: "Libertinus Serif", lang: "en", number-width: "tabular", ligatures: false, hyphenate: false)
#set par(leading: 0.55em, spacing: 0.7em)
#set page("a4", margin: (x: 18mm, top: 19mm, bottom: 21mm), footer: context {
  set text(8pt, muted)
  let title = data.title.clusters()
  line(length: 100%, stroke: 0.4pt + rule)
  title.slice(0, calc.min(title.len(), 50)).join() + if title.len() > 50 […]
  h(1fr)
  [riskrank #data.reports.first().version #h(1.5em) Page #counter(page).display("1 of 1", both: true)]
})
#show "A/E": box
#show regex("[✓▲✕]"): set text(font: "DejaVu Sans Mono")
#show heading.where(level: 1): it => block(above: 10pt, below: 10pt, text(22pt, fitted(it.body.text)))
#show heading.where(level: 2): it => block(
  above: 24pt, below: 7pt, sticky: true, width: 100%, stroke: (top: 1pt + accent), inset: (top: 8pt), text(15pt, accent, it.body),
)

#let panel(columns, source, first) = {
  let strips = ()
  for column in columns {
    strips.push(column + (quiet: false))
    if column.intervals != () {
      strips.push((heading: data.interval, numeric: true, values: column.intervals, statuses: column.intervals.map(_ => none), width: column.interval_width, quiet: true))
    }
  }
  let large = source.details_are == "Standing"
  let rows = for (at, detail) in source.details.enumerate() {
    let fill = if source.flags and detail != "" { rgb("#fdf3e1") }
    let detailed = first and detail != ""
    let below = if detailed { (stroke: none, inset: (bottom: 1pt)) } else { (:) }
    let colours(strip) = if strip.statuses.at(at) == none { (fill, ink) } else { statuses.at(strip.statuses.at(at)).map(rgb) }
    strips.map(strip => table.cell(fill: colours(strip).first(), breakable: strip.values.at(at).len() > 500, ..below, {
      let value = strip.values.at(at)
      set text(10.5pt, weight: "bold") if large and not strip.quiet
      set text(if strip.quiet { muted } else { colours(strip).last() })
      if strip.numeric { value.replace(" ", "\u{a0}") } else { fitted(value) }
    }))
    if detailed { (table.cell(colspan: strips.len(), fill: fill, inset: (top: 3pt), small(detail)),) }
  }
  set text(9pt)
  set par(leading: 0.42em)
  table(
    columns: strips.map(strip => strip.width * 1fr),
    align: strips.map(strip => if strip.numeric and not strip.quiet { right } else { left }),
    inset: (x, _) => (left: if x > 0 and (strips.at(x).quiet or not strips.at(x).numeric) { 6pt } else { 2pt }, right: 2pt, y: if large { 5.5pt } else { 3.8pt }),
    stroke: (_, y) => (bottom: if y == 1 { 0.7pt + ink } else if y > 1 { 0.4pt + rule }),
    // The title is part of the header, so that it is repeated on each page.
    table.header(
      table.cell(colspan: strips.len(), align: left, inset: (x: 0pt, top: 0pt, bottom: 5pt), {
        caption(source.title + if not first { " (continued)" })
      }),
      ..strips.map(strip => table.cell(align: bottom, {
        set text(8.2pt)
        if strip.quiet { text(muted, strip.heading) } else { strong(fitted(strip.heading)) }
      })),
    ),
    ..rows,
  )
}

#let listing(title, columns, cells) = {
  caption(title)
  grid(columns: columns, inset: (y: 5pt), stroke: (top: 0.4pt + rule), ..cells.flatten())
}

#let draw(source) = if source.kind == "Figure" {
  block(breakable: false, {
    caption(source.title)
    image(source.file, width: 100%, alt: source.title)
    small(source.reading)
  })
} else if source.kind == "ReportTable" {
  for (at, columns) in source.panels.enumerate() {
    block(breakable: is-long(source), above: 12pt, {
      panel(columns, source, at == 0)
      if at + 1 == source.panels.len() {
        for note in source.notes { block(above: 5pt, small(note)) }
      }
    })
  }
} else if source.kind == "Remarks" {
  listing(source.title, (if source.remarks.any(one => one.first().len() > 8) { 76pt } else { 54pt }, 1fr), source.remarks.map(((tag, tone, words, advice, _)) => {
    let (fill, colour) = tones.at(tone).map(rgb)
    let label = align(center, text(8pt, colour, weight: "bold", tag))
    (
      pad(right: 10pt, top: -1.5pt, block(fill: fill, width: 100%, inset: (x: 2pt, y: 3pt), radius: 1.5pt, label)),
      grid.cell(breakable: words.len() > 2000, fitted(words) + if advice != "" { block(above: 4.5pt, text(muted, fitted(advice))) }),
    )
  }))
} else {
  block(breakable: source.facts.flatten().join().len() > 1500, width: 100%, {
    listing(source.title, (84pt, 1fr), source.facts.map(((name, words)) => (text(muted, name), fitted(words))))
  })
}

#let lay(rows) = for row in rows {
  let halves = row.len() > 1 or row.first().at("narrow", default: false)
  block(above: 17pt, width: 100%, breakable: not halves or row.any(is-long), {
    if halves { grid(columns: (1fr, 1fr), column-gutter: 18pt, ..row.map(draw)) } else { draw(row.first()) }
  })
}

#if is-pack {
  text(26pt, weight: "bold", fitted(data.title))
  v(10pt)
  listing("Verdicts", (84pt, 1fr), data.reports.map(report => (strong(report.target), fitted(report.verdict))))
  v(16pt)
  caption("Contents")
  show outline.entry.where(level: 1): it => block(above: 12pt, strong(it))
  outline(title: none)
}

#for report in data.reports {
  pagebreak(weak: true)
  text(9pt, accent, weight: "bold", fitted(report.source))
  heading(level: 1, report.title)
  text(muted, fitted(report.statement))
  block(above: 10pt, width: 100%, stroke: (top: 0.4pt + rule), inset: (top: 8pt), grid(
    columns: report.totals.map(_ => auto), column-gutter: 1fr, row-gutter: 5pt,
    ..report.totals.map(((name, _)) => text(8.5pt, muted, name)),
    ..report.totals.map(((_, value)) => text(12pt, weight: "bold", value)),
  ))
  block(above: 13pt, width: 100%, fill: wash, stroke: (left: 2.5pt + accent), inset: (x: 12pt, y: 10pt), text(11.5pt, fitted(report.verdict)))
  lay(report.summary)
  for section in report.sections {
    heading(level: 2, section.title)
    block(sticky: true, text(muted, section.lead))
    lay(section.rows)
  }
}
