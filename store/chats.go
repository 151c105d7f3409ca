package store

import (
	"context"
	"slices"
	"strconv"
	"time"
)

// Chat is a conversation, under its session's id. Updated is zero until it has a message.
type Chat struct {
	ID      string    `json:"id"`
	Title   string    `json:"title"`
	Updated time.Time `json:"updated,omitzero"`
}

// ChatMessage is one message, whose Body the store does not look into.
type ChatMessage struct {
	Position int
	Body     string
}

// AddChat stores a session together with its empty conversation.
func (s *Store) AddChat(ctx context.Context, v Session) error {
	return s.write(ctx, insertSession(v), stmt(`INSERT INTO chats (session_id, title, updated_at) VALUES ($1, '', 0)`, v.ID))
}

func chatColumns(v *Chat) []any { return []any{&v.ID, &v.Title, (*stamp)(&v.Updated)} }

// Chat returns one conversation.
func (s *Store) Chat(ctx context.Context, id string) (Chat, error) {
	return readOne(ctx, s, chatColumns, `SELECT session_id, title, updated_at FROM chats WHERE session_id = $1`, id)
}

// Chats returns a user's conversations, the latest first.
func (s *Store) Chats(ctx context.Context, ownerID string) ([]Chat, error) {
	return readAll(ctx, s, chatColumns, `
		SELECT session_id, title, updated_at FROM chats JOIN sessions ON id = session_id
		WHERE owner_id = $1 ORDER BY updated_at DESC, created_at DESC`, ownerID)
}

// SetChatTitle renames a conversation.
func (s *Store) SetChatTitle(ctx context.Context, id, title string) error {
	return s.writeOne(ctx, `UPDATE chats SET title = $2 WHERE session_id = $1`, id, title)
}

// PutChatMessages adds or replaces messages, all or none.
func (s *Store) PutChatMessages(ctx context.Context, id string, messages []ChatMessage) error {
	statements := []statement{stmt(`UPDATE chats SET updated_at = $2 WHERE session_id = $1`, id, millis(time.Now()))}
	for _, m := range messages {
		statements = append(statements, stmt(`
			INSERT INTO chat_messages (session_id, position, body) VALUES ($1, $2, $3)
			ON CONFLICT (session_id, position) DO UPDATE SET body = excluded.body`, id, m.Position, m.Body))
	}
	return s.write(ctx, statements...)
}

// ChatMessages returns, oldest first, the last limit messages up to a position. Zero sets no bound.
func (s *Store) ChatMessages(ctx context.Context, id string, upTo, limit int) ([]ChatMessage, error) {
	var c conditions
	c.add("session_id = ?", id)
	c.add("position <= ?", int64(upTo))
	query := `SELECT position, body FROM chat_messages` + c.where() + ` ORDER BY position DESC`
	if limit > 0 {
		query += " LIMIT " + strconv.Itoa(limit)
	}
	messages, err := readAll(ctx, s, func(m *ChatMessage) []any { return []any{&m.Position, &m.Body} }, query, c.args...)
	slices.Reverse(messages)
	return messages, err
}
