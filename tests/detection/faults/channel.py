"""Faults in hosting a channel."""

from tests.detection.faults.table import planter

fault = planter("channel", capability="channel")


@fault("open.as_asked", command="channel.open")
def unverified_mark_dropped(link, frame):
    for member in frame["members"]:
        member.pop("unverified", None)


@fault("open.members_once", command="channel.open")
def repeated_member_overwrites_the_first(link, frame):
    frame["members"] = list({member["name"]: member for member in frame["members"]}.values())


@fault("post.members_only", command="channel.post")
def member_names_match_in_any_case(link, frame):
    frame["from"] = frame["from"].lower()


@fault("post.kept", command="channel.post")
def unknown_answers_dropped(link, frame):
    frame.pop("answers", None)


@fault("post.size", command="channel.post")
def long_message_cut_to_fit(link, frame):
    frame["text"] = frame["text"].encode(errors="replace")[:65536].decode(errors="ignore")


@fault("post.reserve", command="channel.post")
def any_note_uses_the_reserve(link, frame):
    if frame.get("note"):
        frame["reserved"] = True


@fault("post.once", command="channel.post")
def post_keys_known_to_one_connection(link, frame):
    if "key" in frame:
        frame["key"] += str(id(link))


@fault("automatic.withheld", command="channel.post")
def a_note_lets_agents_go_on(link, frame):
    frame.pop("note", None)


@fault("follow.ends", command="channel.unfollow")
def unfollow_ignored(link, frame):
    frame["channel"] += "x"


@fault("logs.messages.order", event="channel.message")
def channel_message_sent_twice(link, frame):
    return [frame, frame] if frame["seq"] == 2 else None


@fault("agent.answers", command="channel.post")
def agent_is_given_notes(link, frame):
    frame.pop("note", None)
