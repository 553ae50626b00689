name: A script or command fails
description: An example, `tilebook` or `make` did not do what the book says.
body:
  - type: textarea
    attributes:
      label: The command and its output
      render: text
    validations:
      required: true
  - type: textarea
    attributes:
      label: The output of `tilebook doctor`
      render: text
    validations:
      required: true
