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
async def unfollow_ignored(link, frame):
    await link.emit({"type": "channel.unfollowed", "id": frame["id"], "channel": frame["channel"]})
    return []


@fault("logs.messages.order", event="channel.message")
def channel_message_sent_twice(link, frame):
    return [frame, frame] if frame["seq"] == 2 else None


@fault("agent.answers", command="channel.post")
def agent_is_given_notes(link, frame):
    frame.pop("note", None)


@fault("info.same", answer="channel.get")
def listeners_left_out_of_a_channel(link, frame):
    if "members" in frame:
        frame["members"] = [member for member in frame["members"] if member["can"] == "speak"]


@fault("info.head", answer="channel.post")
def refused_post_takes_a_number(link, frame):
    if frame.get("code") == "message_too_large":
        link.tell_server("channel.post", channel=link.request["channel"], text="", **{"from": "ana"})


@fault("info.kept_bytes", answer="channel.get")
def line_feeds_are_not_counted(link, frame):
    if "head" in frame:
        frame["keptBytes"] -= frame["head"]


@fault("message.same", event="channel.message")
def followers_get_trimmed_text(link, frame):
    frame["message"]["text"] = frame["message"]["text"].strip()


@fault("follow.limit", answer="channel.follow")
def follow_past_the_limit_fails_with_no_reason(link, frame):
    if frame.get("code") == "too_many_followed":
        frame["code"] = "store_failed"


@fault("follow.goes_on", event="channel.message")
def attach_ends_a_follow(link, frame):
    return [] if link.session and frame["message"]["text"] == "two" else None
