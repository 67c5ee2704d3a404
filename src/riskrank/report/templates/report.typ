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
#let text-size = (width: 174mm, height: 257mm)
#let is-long(source) = source.at("long", default: false)

// A word too long for its place may break anywhere.
#let fitted(words, after: none) = if words.contains(regex("\\S{7}")) {
  layout(room => {
    show regex("\\S{7,}"): word => context {
      if measure(word).width > room.width { word.text.clusters().map(box).join(h(0pt)) } else { box(word) }
    }
    words + after
  })
} else { words + after }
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
  [riskrank #data.version #h(1.5em) Page #counter(page).display("1 of 1", both: true)]
})
#show "A/E": box
#show regex("[✓▲✕]"): set text(font: "DejaVu Sans Mono")
#show heading.where(level: 1): it => block(above: 10pt, below: 10pt, text(22pt, fitted(it.body.text)))
#show heading.where(level: 2): it => block(
  above: 20pt, below: 7pt, sticky: true, width: 100%, stroke: (top: 1pt + accent), inset: (top: 8pt), text(15pt, accent, it.body),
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
    inset: (x, _) => (left: if x > 0 and (strips.at(x).quiet or not strips.at(x).numeric) { 6pt } else { 2pt }, right: 2pt, y: if large { 5.5pt } else { 3.3pt }),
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
  if title != none { caption(title) }
  grid(columns: columns, inset: (y: 4.5pt), stroke: (top: 0.4pt + rule), ..cells.flatten())
}

#let pointer(words, anchor) = context box(link(label(anchor), text(8.6pt, accent, {
  words + ", page " + str(locate(label(anchor)).page())
})))

#let remarks(title, listed, anchors) = {
  let widest = calc.max(..listed.map(one => one.first().len()), 0)
  listing(title, (if widest > 8 { 76pt } else { 54pt }, 1fr), listed.map(((tag, tone, words, advice, evidence)) => {
    let (fill, colour) = tones.at(tone).map(rgb)
    let label = align(center, text(8pt, colour, weight: "bold", fitted(tag)))
    (
      pad(right: 10pt, top: -1.5pt, block(fill: fill, width: 100%, inset: (x: 2pt, y: 3pt), radius: 1.5pt, label)),
      grid.cell(breakable: words.len() > 2000, {
        let onward = if evidence in anchors [ #pointer(evidence, anchors.at(evidence))]
        fitted(words, after: if advice == "" { onward })
        if advice != "" { block(above: 4.5pt, text(muted, fitted(advice, after: onward))) }
      }),
    )
  }))
}

#let facts(title, listed, names: 84pt) = block(breakable: listed.flatten().sum(default: "").len() > 1500, width: 100%, {
  listing(title, (names, 1fr), listed.map(((name, words)) => (pad(right: 6pt, text(muted, fitted(name))), fitted(words))))
})

#let draw(source, anchors) = if source.kind == "Figure" {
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
  remarks(source.title, source.remarks, anchors)
} else {
  facts(source.title, source.facts)
}

#let lay(rows, anchors, gap: 15pt) = for row in rows {
  let halves = row.len() > 1 or row.first().at("narrow", default: false)
  let drawn = row.map(source => draw(source, anchors))
  block(above: gap, width: 100%, breakable: not halves or row.any(is-long), {
    if halves { grid(columns: (1fr, 1fr), column-gutter: 18pt, ..drawn) } else { drawn.first() }
  })
}

#let sign-off = block(above: 14pt, breakable: false, {
  let signatures = if data.signatories != () {
    caption("Sign-off")
    grid(
      columns: (auto, 1.1fr, 1.3fr, 0.7fr), align: bottom, inset: (bottom: 4pt, right: 8pt), stroke: (bottom: 0.4pt + muted),
      rows: (auto, ..data.signatories.map(_ => auto)),
      ..("Role", "Name", "Signature", "Date").map(small),
      ..data.signatories.map(((role, name)) => (pad(top: 17pt, text(muted, role)), fitted(name), [], [])).flatten(),
    )
  }
  if data.particulars == () { signatures } else {
    grid(columns: (1fr, 1fr), column-gutter: 18pt, facts("Particulars", data.particulars, names: 68pt), signatures)
  }
})

#let first-page(part) = {
  text(9pt, accent, weight: "bold", fitted(part.source))
  [#heading(level: 1, part.title)#label(part.anchor)]
  text(muted, fitted(part.statement))
  block(above: 10pt, width: 100%, stroke: (top: 0.4pt + rule), inset: (top: 8pt), grid(
    columns: part.totals.map(_ => auto), column-gutter: if part.totals.len() > 3 { 1fr } else { 48pt }, row-gutter: 5pt,
    ..part.totals.map(((name, _)) => text(8.5pt, muted, name)),
    ..part.totals.map(((_, value)) => text(12pt, weight: "bold", value)),
  ))
  block(above: 13pt, width: 100%, fill: wash, stroke: (left: 2.5pt + accent), inset: (x: 12pt, y: 10pt), {
    if part.recommendation != "" { block(below: 7pt, text(13pt, weight: "bold", fitted(part.recommendation))) }
    text(10.5pt, fitted(part.reasons.trim()))
  })
  lay(part.opening, part.anchors, gap: 14pt)
  if part.particulars != () { block(above: 14pt, facts("Particulars", part.particulars)) }
}

#let chapters(listed, anchors) = for chapter in listed {
  [#heading(level: 2, chapter.title)#label(chapter.anchor)]
  if chapter.lead + chapter.detail != "" {
    block(sticky: true, text(muted, chapter.lead) + if chapter.detail != "" [ #pointer("Detail", chapter.detail)])
  }
  lay(chapter.blocks, anchors)
}

#let overview = {
  text(24pt, weight: "bold", fitted(data.title))
  for part in data.parts {
    block(above: 14pt, below: 6pt, sticky: true, width: 100%, stroke: (top: 1pt + accent), inset: (top: 7pt), {
      text(13pt, accent, weight: "bold", fitted(part.title, after: h(1fr) + text(weight: "regular", pointer("In full", part.anchor))))
    })
    if part.recommendation != "" { block(below: 5pt, sticky: true, strong(fitted(part.recommendation))) }
    block(fitted(part.reasons.trim()))
    if part.rules != none { draw(part.rules, (:)) }
    if part.highlights != () { block(above: 8pt, remarks(none, part.highlights, part.anchors)) }
  }
  sign-off
}

// What is signed should be one page, so it is set a little smaller if that is enough.
#let on-one-page(body) = context {
  let widened(share) = block(width: text-size.width / share, body)
  let share = (1, 0.93, 0.86, 0.8).find(share => measure(widened(share)).height * share <= text-size.height)
  if share in (1, none) { body } else { scale(share * 100%, origin: top + left, reflow: true, box(widened(share))) }
}

#if data.is_pack { on-one-page(overview) }

#for part in data.parts {
  pagebreak(weak: true)
  on-one-page(first-page(part) + if not data.is_pack { sign-off })
}

#for part in data.parts {
  if data.is_pack {
    pagebreak(weak: true)
    heading(level: 1, part.title + ": evidence")
  }
  lay(part.figures, part.anchors)
  chapters(part.front, part.anchors)
}

#for part in data.parts {
  pagebreak(weak: true)
  heading(level: 1, if data.is_pack { part.title + ": detail" } else { "Detail" })
  chapters(part.back, part.anchors)
}
