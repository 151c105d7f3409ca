package main

import (
	"io"
	"log/slog"

	"mcpconsole/internal/redact"
)

// newLogger scrubs secrets from every line. Whatever is not a number, a boolean
// or a time is logged as its text, so that no encoding can hide a secret.
func newLogger(out io.Writer, redactor *redact.Set, level slog.Level, asJSON bool) *slog.Logger {
	options := &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		if kind := attr.Value.Kind(); kind == slog.KindString || kind == slog.KindAny || kind == slog.KindDuration {
			attr.Value = slog.StringValue(redactor.Text(attr.Value.String()))
		}
		return attr
	}}
	if asJSON {
		return slog.New(slog.NewJSONHandler(out, options))
	}
	return slog.New(slog.NewTextHandler(out, options))
}
