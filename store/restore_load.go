package store

import (
	"compress/gzip"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"mcpconsole/internal/fault"
)

// backupReader is a backup whose head has been read, and whose key is known.
type backupReader struct {
	backupHead
	key   sealer
	lines *jsontext.Decoder
}

func readBackup(file io.Reader, o Options) (*backupReader, error) {
	framed, err := (&Store{}).newFrameReader(file, o)
	if err != nil {
		return nil, err
	}
	packed, err := gzip.NewReader(framed)
	if err != nil {
		return nil, unreadable(err)
	}
	b := &backupReader{key: framed.key, lines: jsontext.NewDecoder(packed)}
	if err := json.UnmarshalDecode(b.lines, &b.backupHead); err != nil {
		return nil, unreadable(err)
	} else if b.Schema > len(migrations()) {
		return nil, errNewer
	} else if b.Schema < 1 {
		return nil, errDamaged
	}
	return b, nil
}

// blamed lays an error in loading at the backup's door, if it has no other known cause.
func blamed(ctx context.Context, err error) error {
	if err == nil || is[*fault.Error](err) || ctx.Err() != nil {
		return err
	}
	return fault.New(fault.Invalid, "What the backup holds cannot be restored: %w", err)
}

// load makes the tables as they were in the backup's version, fills them, and upgrades them.
func (s *Store) load(ctx context.Context, tx *sql.Tx, b *backupReader) (rows int, err error) {
	tables, err := tablesAt(ctx, b.Schema)
	if err == nil {
		err = s.migrateTo(ctx, tx, b.Schema)
	}
	for _, t := range tables {
		if err == nil {
			var count int
			count, err = s.loadTable(ctx, tx, b.lines, t)
			rows += count
		}
	}
	if err != nil {
		return 0, err
	}
	// Only at its end does gzip tell whether the backup is whole.
	if _, err := b.lines.ReadToken(); err == nil {
		return 0, errDamaged
	} else if !errors.Is(err, io.EOF) {
		return 0, unreadable(err)
	}
	if err := s.upgrade(ctx, tx); err != nil {
		return 0, err
	}
	// The cli-token of a folder that was left behind must not open this console.
	return rows, execAll(ctx, tx, stmt(`DELETE FROM credentials WHERE kind = $1`, Local))
}

func (s *Store) loadTable(ctx context.Context, tx *sql.Tx, lines *jsontext.Decoder, t table) (count int, err error) {
	var head tableHead
	if err := json.UnmarshalDecode(lines, &head); err != nil {
		return 0, unreadable(err)
	} else if head != (tableHead{t.name, t.columnList()}) {
		return 0, fault.New(fault.Invalid, "The backup's table %s is not as this console knows it. Restore it with the version that took it.", head.Table)
	}
	cells, err := t.cells()
	if err == nil {
		err = execAll(ctx, tx, stmt(`DELETE FROM `+t.name)) // a migration may have put rows in
	}
	for err == nil && lines.PeekKind() == '[' {
		const mostRows, mostBytes = 100 * maxRowsPerInsert, 4 << 20
		var batch [][]any
		for limit := lines.InputOffset() + mostBytes; lines.PeekKind() == '[' && len(batch) < mostRows && lines.InputOffset() < limit; count++ {
			row, err := readRow(lines, cells)
			if err != nil {
				return 0, unreadable(err)
			}
			batch = append(batch, row)
		}
		err = s.insertRows(ctx, tx, `INSERT INTO `+t.name+` (`+t.columnList()+`) VALUES %s`, batch)
	}
	return count, err
}

func readRow(lines *jsontext.Decoder, cells []any) (row []any, err error) {
	row = make([]any, len(cells))
	_, err = lines.ReadToken()
	for i := 0; err == nil && i < len(cells); i++ {
		if err = json.UnmarshalDecode(lines, cells[i]); err == nil {
			row[i], err = cells[i].(driver.Valuer).Value()
		}
	}
	if err == nil {
		_, err = lines.ReadToken()
	}
	return row, err
}
