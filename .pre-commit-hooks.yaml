- id: harnez-check
  name: harnez check
  description: Run every check that the project configures, except that of the commit message.
  entry: harnez check
  language: python
  additional_dependencies: [jupytext]
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: harnez-commit-msg
  name: harnez check commit-msg
  description: Check the commit message against [checks.commit].
  entry: harnez check commit-msg
  language: python
  stages: [commit-msg]
  minimum_pre_commit_version: 3.2.0

- id: harnez-frontmatter
  name: harnez check frontmatter
  description: Check front matter against the project's schemas and vocabularies.
  entry: harnez check frontmatter --
  language: python
  types: [text]
  require_serial: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: harnez-pairs
  name: harnez check pairs
  description: Check that linked notebook pairs exist, agree and are staged together.
  entry: harnez check pairs
  language: python
  additional_dependencies: [jupytext]
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: harnez-tracking-files
  name: harnez check tracking-files
  description: Refuse ad-hoc bug lists at the project's root.
  entry: harnez check tracking-files
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: 3.2.0
