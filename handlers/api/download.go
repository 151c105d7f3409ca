package api

import (
	"io"
	"net/http"
	"time"

	"mcpconsole/internal/fault"
)

// download answers with the file that write makes, or with err if there is one.
func (a *API) download(w http.ResponseWriter, r *http.Request, name, media string, err error, write func(io.Writer) error) {
	file := &attachment{w: w, name: name, media: media}
	if err == nil {
		err = write(file)
	}
	if fault.Is(err, fault.Internal) && r.Context().Err() == nil {
		a.Logger.Error("an export failed", "path", r.URL.Path, "error", err)
	}
	if err != nil && file.begun {
		panic(http.ErrAbortHandler) // so that half a file does not pass for a whole one
	} else if err != nil {
		Refuse(w, err)
	}
}

// attachment becomes a download at its first byte, so that a refusal can still take its place.
type attachment struct {
	w           http.ResponseWriter
	name, media string
	begun       bool
}

func (f *attachment) Write(data []byte) (int, error) {
	if !f.begun {
		f.begun = true
		f.w.Header().Set("Content-Type", f.media)
		f.w.Header().Set("Content-Disposition", "attachment; filename="+f.name)
	}
	// A reader that has stalled must not hold a backup's snapshot open for ever.
	_ = http.NewResponseController(f.w).SetWriteDeadline(time.Now().Add(5 * time.Minute))
	return f.w.Write(data)
}
