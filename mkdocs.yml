site_name: fewrows
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
nav:
  - A first result: index.md
  - app.md
  - command-line.md
  - python.md
  - Worked studies:
      - studies/diagnosis.md
      - studies/measurement.md
      - studies/time-to-event.md
  - Reference:
      - input.md
      - report.md
      - cautions.md
      - sharing.md
      - choosing.md
      - model-file.md
      - api.md
  - Methods:
      - gallery.md
      - methods/blend.md
      - methods/equation.md
      - methods/associations.md
      - methods/survival.md
      - methods/evaluation.md
      - methods/study.md
      - methods/deepboost.md
      - methods/vmatrix.md
      - methods/mixtures.md
  - Benchmarks:
      - benchmarks/accuracy.md
      - benchmarks/numbers.md
      - benchmarks/survival.md
      - benchmarks/specialists.md
      - benchmarks/arena.md
      - benchmarks/equation.md
      - benchmarks/speed.md
      - benchmarks/coverage.md
      - benchmarks/cautions.md
      - benchmarks/deepboost.md
      - benchmarks/vmatrix.md
      - benchmarks/mixtures.md
      - benchmarks/data.md
  - For contributors:
      - architecture.md
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions:
  - pymdownx.arithmatex:
      generic: true
  - pymdownx.superfences
  - toc:
      permalink: true
extra_javascript:
  - https://cdn.jsdelivr.net/npm/mathjax@3/es5/tex-mml-chtml.js
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: { warn_unknown_params: false }
            filters: ["!^_", "!^model_$"]
            heading_level: 3
            inherited_members: true
            merge_init_into_class: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
