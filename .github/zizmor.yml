rules:
  unpinned-uses:
    config:
      policies:
        # The templates' placeholder for wherever Loopwright is hosted.
        OWNER/REPO/*: ref-pin
        "*": hash-pin
  # It asks for `uses: $/...`, which act, actionlint and Enterprise Server reject.
  self-repository:
    disable: true
