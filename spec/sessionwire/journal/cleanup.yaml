capability: journal

cleanup:
  forks:
    made: journal.forked to journal.fork
