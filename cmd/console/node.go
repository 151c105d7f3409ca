package main

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"mcpconsole/internal/cli"
	"mcpconsole/internal/config"
	"mcpconsole/internal/home"
	"mcpconsole/internal/node"
	"mcpconsole/internal/redact"
	"mcpconsole/store"
)

func runNode(ctx context.Context, h home.Home, options cli.NodeOptions) error {
	redactor := &redact.Set{}
	return node.Run(ctx, node.Options{
		URL: options.URL, Token: options.Token, AllowHTTP: options.AllowHTTP, File: config.File{Path: options.Config}, Home: h.Dir,
		Secrets: func() (map[string]string, error) { return localSecrets(ctx, h) }, Logger: newLogger(os.Stderr, redactor, slog.LevelInfo, options.JSON), Redactor: redactor,
	})
}

// localSecrets reads what `console mcp add` and `console secrets` have stored on this machine.
func localSecrets(ctx context.Context, h home.Home) (map[string]string, error) {
	db, err := store.Open(ctx, store.Options{Home: h.Dir, Key: os.Getenv("CONSOLE_SECRET_KEY")})
	if err != nil {
		return nil, err
	}
	secrets, err := db.Secrets(ctx)
	return secrets, errors.Join(err, db.Close())
}
