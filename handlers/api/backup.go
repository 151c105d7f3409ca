package api

import (
	"io"
	"net/http"

	"mcpconsole/internal/auth"
)

// BackupType is the media type of a backup.
const BackupType = "application/octet-stream"

// Backup streams an encrypted copy of all that the console keeps.
func (a *API) Backup(w http.ResponseWriter, r *http.Request) {
	a.download(w, r, "console.backup", BackupType, nil, func(out io.Writer) error {
		return a.Gateway.Backup(r.Context(), auth.UserFrom(r.Context()), out)
	})
}
