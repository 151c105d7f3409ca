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
	return store.Restore(ctx, storeOptions(h), backup, overwrite)
}
