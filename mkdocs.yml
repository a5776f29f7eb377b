site_name: riskbound
strict: true
use_directory_urls: false # so that the site also opens from the disk
theme:
  name: readthedocs
  highlightjs: false # it would load a script from the network
hooks: [docs/site.py]
exclude_docs: |
  /site*.py
  __pycache__/
validation:
  omitted_files: warn
  anchors: warn
not_in_nav: /benchmarks/**
markdown_extensions:
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences
  - toc: { toc_depth: 3 }
  - tables
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [docs/site_types.py]
            docstring_style: numpy
            docstring_options: { warnings: false } # these docstrings describe several arguments at once
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
nav:
  - Start: index.md
  - Pick a model:
      - table.md
      - rare-events.md
      - time.md
      - intervals.md
      - boosters-and-searchers.md
      - from-gridsearchcv.md
      - related-rows.md
  - Evaluate any model:
      - clinical-model.md
      - llm-evaluation.md
      - judges.md
      - comparing-models.md
      - thresholds.md
      - planning.md
      - sharing-a-test-set.md
  - The guarantee:
      - certificates.md
      - auditing.md
      - choosing-a-method.md
      - benchmarks.md
  - Reference:
      - glossary.md
      - command-line.md
      - api.md
      - metrics.md
      - input-files.md
      - reports.md
      - formats.md
      - speed.md
      - CHANGELOG.md
      - architecture.md
  - Theory:
      - theory/resampling.md
      - theory/complexity.md
      - theory/compression.md
      - theory/stability.md
      - theory/pac-bayes.md
      - theory/privacy.md
      - theory/book.md
      - theory/departures.md
