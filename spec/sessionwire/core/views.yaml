capability: core

types:
  ToolView:
    description: >-
      How to draw a tool call. A client never sees a tool's raw arguments or result, only this, so it can
      show tools that it has never heard of.
    fields:
      title:
        type: ViewBlock[]
        description: The heading line.
      label?:
        type: string
        description: A short word to put before the title, such as the tool's display name.
      labelTone?: Tone
      icon?: ToolIcon
      summary?:
        type: ViewBlock[]
        description: Shown at all times.
      body?:
        type: ViewBlock[]
        description: Shown when the reader expands the call.

  Tone:
    description: The role of a piece of text, which the client turns into a colour or weight.
    enum: [default, muted, dim, error, warning, accent, added, removed, title]

  ToolIcon:
    description: The picture to show beside a tool call or a section.
    enum: [file, edit, trash, terminal, search, checklist, globe, upload, clock, robot]

  ImageType:
    description: The formats that an image block may have.
    enum: [image/png, image/jpeg, image/gif, image/webp]

  Span:
    description: A stretch of text in one style.
    fields:
      text: string
      tone?: Tone
      strike?:
        type: boolean
        description: Struck through.
      strong?:
        type: boolean
        description: Bold.
      code?:
        type: boolean
        description: Monospaced.

  TextRange:
    description: A part of a line, counted in UTF-16 code units from 0.
    fields:
      start:
        type: integer
        description: The first unit in the range.
      end:
        type: integer
        description: The first unit after it.

  DiffLine:
    description: One line of a diff.
    fields:
      kind:
        enum: [context, added, removed]
        description: Whether the line is in both versions, only the new one, or only the old one.
      text:
        type: string
        description: The line, with no leading `+` or `-`.
      oldLine?:
        type: integer
        description: Its number in the old version, from 1. An added line has none.
      newLine?:
        type: integer
        description: Its number in the new version, from 1. A removed line has none.
      emphasis?:
        type: TextRange[]
        description: The parts of the line that changed.

  DiffHunk:
    description: Neighbouring changed lines, with the unchanged ones around them.
    fields:
      oldStart:
        type: integer
        description: The line at which the hunk starts in the old version.
      oldLines:
        type: integer
        description: How many lines of the old version it covers.
      newStart:
        type: integer
        description: The line at which the hunk starts in the new version.
      newLines:
        type: integer
        description: How many lines of the new version it covers.
      lines: DiffLine[]

  ViewBlock:
    description: One piece of a tool's view. Blocks are told apart by `kind`, and nest in sections and lists.
    discriminator: kind
    variants:
      text:
        description: Plain text, never read as markup.
        fields:
          text: string
          tone?: Tone
      markdown:
        description: Text to render as Markdown.
        fields:
          text: string
      spans:
        description: A line made of differently styled pieces.
        fields:
          spans: Span[]
      section:
        description: Blocks grouped under a heading.
        fields:
          label:
            type: string
            description: The heading.
          icon?: ToolIcon
          content: ViewBlock[]
      code:
        description: Source code or program output.
        fields:
          lang:
            type: string
            description: The language to highlight it as.
          text: string
          startLine?:
            type: integer
            description: The number to show beside the first line.
      diff:
        description: The changes made to one file.
        fields:
          path: string
          hunks: DiffHunk[]
      file:
        description: A mention of a file, or of some of its lines.
        fields:
          path: string
          range?:
            type: "[integer, integer | null]"
            description: The first and last line. A null last line means the end of the file.
          truncated?:
            type: boolean
            description: True when the tool took in only part of it.
      list:
        description: Blocks shown as the items of a list.
        fields:
          items: ViewBlock[]
          ordered?:
            type: boolean
            description: True for numbers instead of bullets.
      kv:
        description: A table of names and values.
        fields:
          pairs:
            type: "[string, string][]"
            description: Each row is a name and then its value.
      link:
        description: A hyperlink.
        fields:
          href:
            type: string
            description: The address. It comes from the agent, so check its scheme before linking to it.
          label: string
      attachment:
        description: A file that the agent offers for download.
        fields:
          name:
            type: string
            description: A name to show.
          url:
            type: string
            description: Where to fetch the file, relative to the server.
          isImage:
            type: boolean
            description: Whether it can be shown as a picture.
      image:
        description: >-
          A picture. Its bytes never cross the socket: fetch `/image/<sha256>.<extension>`, where the
          extension is `png`, `jpg`, `gif` or `webp`, according to `mimeType`.
        fields:
          sha256:
            type: string
            description: The SHA-256 digest of the bytes, in lower-case hexadecimal.
          mimeType: ImageType
          width:
            type: integer
            description: In pixels.
          height:
            type: integer
            description: In pixels.
          bytes:
            type: integer
            description: The size of the file.
          alt:
            type: string
            description: Words to stand in for the picture.
      notice:
        description: A remark set apart from the rest, such as the reason that a tool failed.
        fields:
          text: string
          severity: NoticeSeverity
