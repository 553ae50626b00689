name: A page is wrong or unclear
description: Getting lost counts as a bug in the book.
body:
  - type: input
    attributes:
      label: Which page and section?
    validations:
      required: true
  - type: textarea
    attributes:
      label: What is wrong, or where did you get lost?
    validations:
      required: true
