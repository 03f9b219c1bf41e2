capability: core

rules:
  core.pickers.limit:
    text: A picker answers with `items`, and no more of them than `limit`.
    on: response to pick_files | pick_commands where frame.success
    assert: "has(frame.items) && size(frame.items) <= (has(request.limit) ? request.limit : 50)"

  core.pickers.best_first:
    text: A lower `limit` gives the first items of the same list.
    given:
      query: {enum: ["", e]}
    scenario:
      - do: start_session
      - send: pick_files
        with: {query: "${query}", limit: 40}
      - let: {many: "${reply.items}"}
      - send: pick_files
        with: {query: "${query}", limit: 1}
      - assert: "reply.items == (many == [] ? [] : [many[0]])"
      - send: pick_commands
        with: {query: "${query}", limit: 50}
      - let: {many: "${reply.items}"}
      - send: pick_commands
        with: {query: "${query}", limit: 1}
      - assert: "reply.items == (many == [] ? [] : [many[0]])"
      - send: pick_commands
        with: {query: "${query}"}
      - assert: reply.items == many

  core.pickers.directory:
    text: "`pick_files` suggests paths relative to the directory that the session is in now."
    scenario:
      - do: start_session
      - send: pick_files
        with: {query: "", limit: 20}
      - assert: reply.items.all(item, !item.value.startsWith('/'))
      - let: {outer: "${reply.items}"}
      - do: find_other_dir
      - assume: other_dir.startsWith(cwd + '/')
      - let: {inner: "${other_dir.substring(size(cwd) + 1)}/"}
      - send: set_cwd
        with: {value: "${other_dir}"}
      - assume: reply.success
      - send: pick_files
        with: {query: "", limit: 20}
      - let: {moved_to: "${reply.items}"}
      - assert: moved_to != outer || !outer.exists(item, item.value.startsWith(inner))
      - send: attach
        conn: b
        with: {cwd: "${other_dir}"}
      - assume: reply.success
      - send: pick_files
        conn: b
        with: {query: "", limit: 20}
      - assert: reply.items == moved_to

  core.dirs.listed:
    text: "`list_dirs` succeeds only for an absolute path, and gives its entries by name, each with its own path."
    on: response to list_dirs where frame.success
    assert: >-
      has(frame.directory) && request.path.matches('^\\s*([/~\\\\]|[A-Za-z]:)')
      && frame.directory.path.matches('^([/\\\\]|[A-Za-z]:)')
      && (!(request.path in seen.dirs) || frame.directory.path == request.path)
      && frame.directory.entries.all(e, e.path.startsWith(frame.directory.path) && e.path.endsWith(e.name))
      && [frame.directory.entries.map(e, e.name).filter(name, name.matches('^[a-z]+$'))].all(names, names == names.sort())
      && (!has(frame.directory.parent)
      || (!(frame.directory.path in [frame.directory.parent, frame.directory.parent + '/'])
      && frame.directory.path.startsWith(frame.directory.parent)))

  core.dirs.missing:
    text: "`list_dirs` lists the session's directory, and fails for one that does not exist."
    scenario:
      - do: start_session
      - send: list_dirs
        conn: b
        with: {path: "${a.cwd}"}
      - assert: reply.success
      - send: list_dirs
        with: {path: "${cwd}/no-such-directory-${tag}"}
      - assert: "!reply.success"

  core.dirs.tilde:
    text: "`list_dirs` takes `~` for a home directory."
    scenario:
      - send: list_dirs
        with: {path: "~"}
      - assert: reply.success

  core.dirs.parent:
    text: A directory's `parent` is the one that lists it.
    scenario:
      - do: start_session
      - do: find_other_dir
      - assume: other_dir != cwd
      - send: list_dirs
        with: {path: "${other_dir.startsWith(cwd + '/') ? other_dir : cwd}"}
      - assert: has(reply.directory.parent)
      - let: {child: "${reply.directory.path}"}
      - send: list_dirs
        with: {path: "${reply.directory.parent}"}
      - assert: reply.success && reply.directory.entries.exists(e, e.path == child)

  core.dirs.not_files:
    text: Every directory is listed, hidden ones too, and a file is neither listed nor taken for a directory.
    scenario:
      - do: start_session
      - send: pick_files
        with: {query: "", limit: 200}
      - let: {paths: "${reply.items.map(item, item.value)}"}
      - send: pick_files
        with: {query: ".", limit: 200}
      - let: {paths: "${paths + reply.items.map(item, item.value)}"}
      - send: list_dirs
        with: {path: "${cwd}"}
      - assume: reply.success
      - let: {names: "${reply.directory.entries.map(e, e.name)}"}
      - assert: paths.filter(p, p.contains('/') && !p.startsWith('./')).all(p, p.split('/')[0] in names)
      - let: {files: "${paths.filter(p, p.matches('^[\\\\w/-]+\\\\.(md|txt|json|toml|py|ts)$'))}"}
      - assume: files != []
      - assert: "!files.exists(p, p in names)"
      - send: list_dirs
        with: {path: "${cwd}/${files[0]}"}
      - assert: "!reply.success"
      - send: set_cwd
        with: {value: "${cwd}/${files[0]}"}
      - assert: "!reply.success"
      - send: attach
        with: {cwd: "${cwd}/${files[0]}"}
      - assert: "!reply.success"
