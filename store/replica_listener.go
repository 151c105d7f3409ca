package store

import (
	"context"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// Listener is one connection that hears a Channel. After an error, notices may
// have been missed. It is for one goroutine.
type Listener struct {
	channel *Channel
	conn    *pgx.Conn
	partial []byte
}

// Notice is a message from a replica, or else names what has changed.
type Notice struct {
	Message []byte
	Changed Topic
}

// Unlisted is the number of a listener that Listeners leaves out.
const Unlisted = 0

// stayConnected lifts the limit on idle time, where the server has one: waiting for notifications counts as idle.
// The server may end every other connection, so this one has to tell a restore too.
const stayConnected = inUse + `SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout';`

// Listen hears what is sent to an id or to Everyone. Listeners has the id with the number.
func (c *Channel) Listen(ctx context.Context, id string, number int) (*Listener, error) {
	conn, err := pgx.ConnectConfig(ctx, c.config)
	if err != nil {
		return nil, explain(ctx, err)
	}
	l, setUp := &Listener{channel: c, conn: conn}, stayConnected
	for _, address := range []string{id, Everyone, changesAddress} {
		setUp += "LISTEN " + pgx.Identifier{c.topic(address)}.Sanitize() + ";"
	}
	if _, err = conn.Exec(ctx, setUp); err == nil && number != Unlisted {
		_, err = conn.Exec(ctx, `SELECT set_config('application_name', $1, false)`, fmt.Sprint(c.topic(id), " ", number))
	}
	if err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// Close does not wait long for a database that hangs.
func (l *Listener) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = l.conn.Close(ctx) // the socket is closed whatever the error
}

// Next waits for a notice. It passes over what no replica of this console has sent.
func (l *Listener) Next(ctx context.Context) (Notice, error) {
	for {
		heard, err := l.conn.WaitForNotification(ctx)
		if err != nil {
			return Notice{}, err
		} else if heard.Channel == l.channel.topic(changesAddress) {
			return Notice{Changed: Topic(heard.Payload)}, nil
		}
		var at, count int
		var piece string
		if _, err := fmt.Sscan(heard.Payload, &at, &count, &piece); err != nil {
			continue
		} else if at == 0 {
			l.partial = nil
		}
		if l.partial, err = base64.StdEncoding.AppendDecode(l.partial, []byte(piece)); err != nil || at+1 < count {
			continue
		}
		message, err := l.channel.sealer.open(messageLabel(heard.Channel, heard.PID), l.partial)
		if l.partial = nil; err == nil {
			return Notice{Message: message}, nil
		}
	}
}
