# `make site` builds the manual. scripts/site_hook.py adds the home page and the pages that are made from the code.
site_name: bfit
site_description: Bayesian global fits of rare B decays
site_dir: build/site
strict: true
# The pages also open from files. Only the search needs a server, such as `mkdocs serve`.
use_directory_urls: false
hooks: [scripts/site_hook.py]
watch: [README.md, CHANGELOG.md]
extra_css: [site.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs, navigation.top, toc.follow]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: {icon: material/weather-night, name: Switch to the dark scheme}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: {icon: material/weather-sunny, name: Switch to the light scheme}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: {warn_missing_types: false}
            members_order: source
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_source: false

markdown_extensions:
  - admonition
  - attr_list
  - def_list
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # The anchors are those that a repository's host makes.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

nav:
  - Home:
      - Overview: index.md
      - Changes: repository/CHANGELOG.md
  - Guide:
      - First steps:
          - guide/tutorial.md
          - guide/gallery.md
          - guide/python.md
      - Data:
          - guide/measurements.md
          - guide/hepdata.md
          - guide/own-likelihood.md
      - Models:
          - guide/models.md
          - guide/smeft.md
          - guide/model-papers.md
          - guide/reference-priors.md
      - Output:
          - guide/results.md
          - guide/figures.md
          - guide/scans.md
      - Going further:
          - guide/slow-likelihoods.md
          - guide/clusters.md
          - guide/extending.md
  - Reference:
      - reference/commands.md
      - reference/options.md
      - reference/config.md
      - reference/keys.md
      - reference/theory-files.md
      - reference/observables.md
      - reference/parameters.md
      - reference/sets.md
      - reference/api.md
      - reference/artifacts.md
      - reference/glossary.md
      - reference/architecture.md
      - reference/classes.md
  - Methods:
      - methods/physics.md
      - methods/charm.md
      - methods/statistics.md
      - methods/goodness-of-fit.md
      - methods/profiles.md
      - methods/sampler.md
  - Validation:
      - validation/current.md
      - validation/thesis.md
      - validation/benchmarks.md
      - validation/speed.md
