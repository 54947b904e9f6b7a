# `make hooks` installs these. They use the linters in .venv, so that they agree with `make lint`.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix --force-exclude
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --force-exclude
        language: system
        types: [python]
      - id: cython-lint
        name: cython-lint
        entry: make lint-kernels
        language: system
        files: \.(pyx|pxd|pxi)$
        pass_filenames: false
      - id: mypy
        name: mypy
        entry: .venv/bin/mypy
        language: system
        files: ^bfit/.*\.pyi?$
        pass_filenames: false
