capability: permissions

replies:
  permission_response:
    to: any
    by: response
    match: id

parameters:
  permission_prompt:
    description: >-
      A message that makes one tool ask for permission, once, with an option to allow once and one to reject
      once. The suite gives both answers, so the tool must be harmless.
  subagent_permission_prompt:
    description: A message that makes a subagent's tool ask in the same way.

# Outside its scenarios the suite watches only its own sessions, and grants nothing.
links:
  watch_permissions.sessionId: {always: "${session}"}
  answer_permission.requestId: ${tag}
  answer_permission.optionId: ${tag}
