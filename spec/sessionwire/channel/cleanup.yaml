capability: channel

cleanup:
  channels:
    made: channel.info to channel.open
