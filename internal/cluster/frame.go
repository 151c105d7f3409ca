package cluster

import (
	"bytes"
	"context"
	"encoding/gob"
	"time"

	"mcpconsole/internal/fault"
)

type kind uint8

const (
	beat kind = iota
	goodbye
	request
	withdrawal
	reply
	news
)

// frame is one message between replicas. It is encoded with gob, which passes
// over fields that only one side knows, so that versions can run side by side.
type frame struct {
	Kind  kind
	From  string
	Guest bool

	// A beat has these.
	Name, Digest string
	Sent         time.Duration
	// Connection, in a beat or a request, counts the sender's connections. What was under way on an earlier one is lost.
	Connection int

	ID, Operation string
	Body          []byte
	Failure       *fault.Error
	// Unknown answers a request for an operation that the replica does not have.
	Unknown bool
}

func encode(value any) ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(value)
	return data.Bytes(), err
}

func decode[T any](data []byte) (value T, err error) {
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&value)
	return value, err
}

func (c *Cluster) send(ctx context.Context, to string, f frame) error {
	f.From, f.Guest = c.id, c.options.Guest
	data, err := encode(f)
	if err != nil {
		return err
	}
	// A large message takes longer, and is let finish: a cancelled statement costs its connection.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience+time.Duration(len(data))*time.Microsecond)
	defer cancel()
	if err := c.channel.Send(ctx, to, data); err != nil {
		return fault.Outage(err, "The other replicas cannot be reached through the database.")
	}
	return nil
}
