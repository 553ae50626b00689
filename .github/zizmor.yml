rules:
  unpinned-uses:
    config:
      policies:
        actions/*: ref-pin # GitHub's own actions follow a major version; any other needs a hash
        "*": hash-pin
