// What a conversation is called, and where it takes place.

import { BUILT_IN, DASHBOARD } from "../core/workspace.js";
import { nameOf } from "./people.js";

/** A group's title, or else who has written, or else the session. */
export function conversationName({ channel, session, title, participants }) {
  if (session === null) return "A turn of the Agent's own";
  if (channel === BUILT_IN) return session === DASHBOARD ? "Built-in chat" : session;
  return title || participants.map(nameOf).join(", ") || session;
}

export function origin({ channel, route }) {
  if (channel === BUILT_IN) return "chat";
  return route ? `${channel}, route ${route}` : channel;
}
