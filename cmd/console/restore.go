package main

import (
	"context"
	"io"

	"mcpconsole/internal/home"
	"mcpconsole/store"
)

func restore(ctx context.Context, h home.Home, backup io.Reader, overwrite bool) (store.Restored, error) {
	release, err := claim(ctx, h)
	if err != nil {
		return store.Restored{}, err
	}
	defer release()
	options := storeOptions(h)
	done, err := store.Restore(ctx, options, backup, overwrite)
	if err == nil && options.DatabaseURL == "" {
		err = unmarkReplica(h)
	}
	return done, err
}
