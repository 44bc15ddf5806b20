# require_serial: each process would analyse the project around its files again.
- id: chroma-lint
  name: chroma-lint
  description: Find mistakes in Python code that uses Chroma.
  entry: chroma-lint check --force-exclude
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"

- id: chroma-lint-fix
  name: chroma-lint --fix
  description: Apply the safe fixes to Python code that uses Chroma, and report what is left.
  entry: chroma-lint check --force-exclude --fix
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"
