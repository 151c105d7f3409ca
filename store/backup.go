package store

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"database/sql"
	"io"
	"time"

	"github.com/go-json-experiment/json"

	"mcpconsole/internal/fault"
	"mcpconsole/internal/version"
)

// The frames of a backup hold gzip, and that holds lines of JSON: a backupHead,
// and for each table a tableHead and an array for each row.

type backupHead struct {
	Schema  int       `json:"schema"`
	Console string    `json:"console"`
	Taken   time.Time `json:"taken"`
	// Draft is console.json, if that is not the newest revision.
	Draft []byte `json:"draft,omitempty"`
}

type tableHead struct {
	Table   string `json:"table"`
	Columns string `json:"columns"`
}

// Backup streams the database as it was at one moment, encrypted with its key,
// while all else goes on. draft is the text of a console.json that is not in force.
func (s *Store) Backup(ctx context.Context, out io.Writer, draft []byte) error {
	if !s.backingUp.TryLock() { // each holds a connection for as long as its reader takes
		return fault.New(fault.Conflict, "Another backup is being taken. Try again when it is done.")
	}
	defer s.backingUp.Unlock()
	return s.attempt(unhurried(ctx), func(ctx context.Context) error {
		tx, err := s.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }() // nothing was written
		if s.Shared() {
			if err := execAll(ctx, tx, stmt(unhurriedSettings)); err != nil {
				return err
			}
		}
		head := backupHead{Console: version.Number, Taken: time.Now(), Draft: draft}
		if head.Schema, err = schemaVersion(ctx, tx); err != nil {
			return err
		} else if head.Schema > len(migrations()) {
			return fault.New(fault.Conflict, "A newer console has upgraded the database. Take the backup with that one.")
		}
		tables, err := tablesAt(ctx, head.Schema)
		if err != nil {
			return err
		}
		return s.writeBackup(ctx, tx, out, head, tables)
	})
}

func (s *Store) writeBackup(ctx context.Context, tx *sql.Tx, out io.Writer, head backupHead, tables []table) error {
	key, err := s.keys.inForce(ctx, tx)
	if err != nil {
		return err
	}
	framed, err := newFrameWriter(out, key)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(framed, frameBytes)
	packed, _ := gzip.NewWriterLevel(buffered, gzip.BestSpeed) // only an unknown level fails
	lines := bufio.NewWriterSize(packed, frameBytes)
	err = writeLine(lines, head)
	for _, t := range tables {
		if err == nil {
			err = writeTable(ctx, tx, lines, t)
		}
	}
	if err != nil {
		return err // without gzip's last bytes, so that a part cannot pass for the whole
	}
	return cmp.Or(lines.Flush(), packed.Close(), buffered.Flush())
}

func writeLine(lines *bufio.Writer, value any) error {
	return cmp.Or(json.MarshalWrite(lines, value), lines.WriteByte('\n'))
}

func writeTable(ctx context.Context, tx *sql.Tx, lines *bufio.Writer, t table) error {
	cells, err := t.cells()
	if err != nil {
		return err
	}
	rows, err := tx.QueryContext(ctx, `SELECT `+t.columnList()+` FROM `+t.name)
	if err != nil {
		return err
	}
	defer rows.Close()
	var line []byte
	for err = writeLine(lines, tableHead{t.name, t.columnList()}); err == nil && rows.Next(); {
		if err = rows.Scan(cells...); err == nil {
			line, err = appendRow(line[:0], cells)
		}
		if err == nil {
			_, err = lines.Write(line)
		}
	}
	return cmp.Or(err, rows.Err())
}
