# This form sets no label: anyone can fill it in, and only a writer's `agent:queued` starts work.
name: Task for the loop
description: A change that an agent can make and a machine can check.
body:
  - type: markdown
    attributes:
      value: Work starts when someone with write permission adds the label `agent:queued`.
  - type: textarea
    id: change
    attributes:
      label: What should change
      description: What happens today, and what you want instead.
    validations:
      required: true
  - type: textarea
    id: criteria
    attributes:
      label: Acceptance criteria
      description: What a machine can decide, one to a line. One that starts with `$ command` in backticks is run, and must exit 0.
      placeholder: |
        - An empty file gives an empty list, not an error
        - `$ make docs` builds without warnings
  - type: textarea
    id: human-checks
    attributes:
      label: Human checks
      description: What only a person can judge, one to a line. These become a checklist in the pull request.
      placeholder: |
        - Open the settings page on a phone: nothing is cut off
