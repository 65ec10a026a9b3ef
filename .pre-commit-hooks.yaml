- id: hedgerow
  name: hedgerow check
  description: Stops code that names another client's data. Needs hedgerow on the PATH.
  entry: hedgerow check --staged
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
