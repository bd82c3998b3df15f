- id: modelcheck-lint
  name: modelcheck lint
  description: Check modelcheck rule files without reading data.
  entry: modelcheck lint
  language: python
  files: \.modelcheck\.ya?ml$
