site_name: riskrank
theme:
  name: readthedocs
  highlightjs: false  # It would be fetched from the internet.
exclude_docs: "*.py"
hooks: [docs/pages.py]
use_directory_urls: false
validation: {omitted_files: warn, unrecognized_links: warn, anchors: warn}
markdown_extensions: [tables, fenced_code]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options: {show_root_heading: true, show_root_full_path: false, show_source: false, docstring_style: numpy, force_inspection: true,
                    docstring_options: {warn_unknown_params: false, warnings: false}}
nav:
  - index.md
  - The jobs:
      - Choose a model: pricing.md
      - Find its faults: faults.md
      - Price the change: worth.md
      - Review a rating system: credit.md
      - Monitor: monitoring.md
      - Gallery: gallery.md
  - Using it:
      - install.md
      - command.md
      - api.md
      - files.md
      - data.md
      - report.md
      - training.md
      - large-data.md
  - How it decides:
      - verdicts.md
      - findings.md
      - intervals.md
      - methods.md
      - ginis.md
      - glossary.md
  - Reference:
      - reference.md
      - results.md
      - performance.md
      - architecture.md
      - CONTRIBUTING.md
      - CHANGELOG.md
