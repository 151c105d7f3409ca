package api

import (
	"cmp"
	"time"

	"mcpconsole/internal/chat"
	"mcpconsole/internal/config"
	"mcpconsole/internal/gateway"
)

// Chats is a list of conversations.
type Chats struct {
	Chats []gateway.ChatInfo `json:"chats"`
}

// ChatList returns the user's own conversations.
func (a *API) ChatList(r *Request) (Chats, error) {
	chats, err := a.Chat.List(r.Context(), r.User)
	return Chats{chats}, err
}

// ChatCreate returns a conversation with no message yet.
func (a *API) ChatCreate(r *Request) (gateway.ChatInfo, error) {
	id, err := a.Gateway.EmptyChat(r.Context(), r.User)
	return gateway.ChatInfo{ID: id}, err
}

// ChatShow returns a conversation, with its last limit messages up to the id upTo.
func (a *API) ChatShow(r *Request) (chat.Conversation, error) {
	upTo, upToErr := number("upTo", r.URL.Query().Get("upTo"))
	limit, limitErr := number("limit", r.URL.Query().Get("limit"))
	if err := cmp.Or(upToErr, limitErr); err != nil {
		return chat.Conversation{}, err
	}
	return a.Chat.Read(r.Context(), r.User, r.param("chat"), int(upTo), int(limit))
}

// Renaming is the body that gives a chat its title.
type Renaming struct {
	Title string `json:"title"`
}

// ChatRename sets a conversation's title.
func (a *API) ChatRename(r *Request) (Done, error) {
	body, err := decode[Renaming](r)
	if err != nil {
		return Done{}, err
	}
	return done, a.Chat.Rename(r.Context(), r.User, r.param("chat"), body.Title)
}

// ChatDelete removes a conversation.
func (a *API) ChatDelete(r *Request) (Done, error) {
	return done, a.Chat.Delete(r.Context(), r.User, r.param("chat"))
}

// SendRequest is a message or a command.
type SendRequest struct {
	Text string `json:"text"`
}

// Sent names a message that is stored.
type Sent struct {
	MessageID int `json:"message_id"`
}

// ChatSend adds a message, and does not wait for the reply.
func (a *API) ChatSend(r *Request) (Sent, error) {
	body, err := decode[SendRequest](r)
	if err != nil {
		return Sent{}, err
	}
	id, err := a.Chat.Send(r.Context(), r.User, r.param("chat"), body.Text)
	return Sent{id}, err
}

// ChatStop ends a conversation's turn.
func (a *API) ChatStop(r *Request) (Done, error) {
	return done, a.Chat.Stop(r.Context(), r.User, r.param("chat"))
}

// ChatRetry asks for the last reply again.
func (a *API) ChatRetry(r *Request) (Done, error) {
	return done, a.Chat.Retry(r.Context(), r.User, r.param("chat"))
}

// MaxWait bounds how long ChatEvents waits.
const MaxWait = 5 * time.Minute

// ChatEvents returns the user's events after a cursor, waiting up to waitMs for one.
func (a *API) ChatEvents(r *Request) (chat.Events, error) {
	query := r.URL.Query()
	after, afterErr := number("after", query.Get("after"))
	limit, limitErr := number("limit", query.Get("limit"))
	wait, waitErr := number("waitMs", query.Get("waitMs"))
	if err := cmp.Or(afterErr, limitErr, waitErr); err != nil {
		return chat.Events{}, err
	}
	filter := chat.EventFilter{After: after, Session: query.Get("session"), Limit: int(limit)}
	return a.Chat.Events(r.Context(), r.User, filter, time.Duration(min(wait, MaxWait.Milliseconds()))*time.Millisecond)
}

// ModelShow returns the model's settings, masked.
func (a *API) ModelShow(r *Request) (config.Model, error) { return a.Gateway.ModelSettings(r.User) }

// ModelSave replaces the model's settings.
func (a *API) ModelSave(r *Request) (Done, error) {
	draft, err := decode[config.Model](r)
	if err != nil {
		return Done{}, err
	}
	return done, a.Gateway.SaveModel(r.Context(), r.User, draft)
}

// ModelRemove leaves chat without a model.
func (a *API) ModelRemove(r *Request) (Done, error) {
	return done, a.Gateway.RemoveModel(r.Context(), r.User)
}

// ModelTest tries settings without saving them.
func (a *API) ModelTest(r *Request) (chat.Trial, error) {
	draft, err := decode[config.Model](r)
	if err != nil {
		return chat.Trial{}, err
	}
	return a.Chat.TestModel(r.Context(), r.User, draft)
}
