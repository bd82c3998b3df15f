# The hook runs in an environment of its own. List what your plugins import under
# `additional_dependencies` in your .pre-commit-config.yaml.
- id: modelcheck-lint
  name: modelcheck lint
  description: Check modelcheck rule files without reading data.
  entry: modelcheck lint
  language: python
  files: \.modelcheck\.ya?ml$
  verbose: true  # or a run that has only notes would show none of them
