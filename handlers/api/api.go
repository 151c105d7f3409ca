// Package api answers /api/v1 in JSON. Each handler decodes, calls one
// operation of the gateway and returns what to encode.
package api

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"reflect"
	"strconv"

	"github.com/go-chi/chi/v5"
	"github.com/go-json-experiment/json"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/chat"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/wire"
)

// API holds what the handlers share.
type API struct {
	Gateway *gateway.Gateway
	Chat    *chat.Service
	Logger  *slog.Logger
}

// Request is an API request from a known user.
type Request struct {
	*http.Request
	User auth.User
	w    http.ResponseWriter
}

// Failure is the body of every error.
type Failure struct {
	OK    bool         `json:"ok"`
	Error *fault.Error `json:"error"`
}

// Done is the body of a change that has nothing to report but warnings.
type Done struct {
	OK       bool     `json:"ok"`
	Warnings []string `json:"warnings,omitempty"`
}

var done = Done{OK: true}

// maxBody is far more than any request but a tool's arguments needs.
const maxBody = 16 << 20

// Serve adapts a handler. Its result is the response, unless it returns an error.
func Serve[T any](a *API, handle func(*API, *Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if asked, ok := w.(*inspector); ok {
			asked.result = reflect.TypeFor[T]()
			return
		}
		w.Header().Set("Content-Type", "application/json")
		result, err := handle(a, &Request{Request: r, User: auth.UserFrom(r.Context()), w: w})
		if err != nil {
			if fault.Is(err, fault.Internal) {
				a.Logger.Error("an API request failed", "method", r.Method, "path", r.URL.Path, "error", err)
			}
			Refuse(w, err)
			return
		}
		writeLine(w, result)
	}
}

// Refuse answers with an error.
func Refuse(w http.ResponseWriter, err error) {
	known := fault.From(err)
	if known.Code == fault.Internal && errors.Is(err, context.Canceled) { // a client that hung up reads no answer
		known = fault.New(fault.Unavailable, "The console stopped before it had answered. The request may have taken effect.")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(known.Code.HTTPStatus())
	writeLine(w, Failure{Error: known})
}

func writeLine(w http.ResponseWriter, value any) {
	_, _ = w.Write(append(wire.Flatten(wire.Encode(value)), '\n'))
}

// Progress is a line that long work sends before its result, to a client that
// accepts application/x-ndjson.
type Progress[T any] struct {
	Progress T `json:"progress"`
}

// ProgressType is the media type of a response with Progress lines.
const ProgressType = "application/x-ndjson"

func progress[T any](r *Request) func(T) {
	return func(value T) {
		if r.Header.Get("Accept") == ProgressType {
			r.w.Header().Set("Content-Type", ProgressType)
			writeLine(r.w, Progress[T]{value})
			_ = http.NewResponseController(r.w).Flush()
		}
	}
}

func decode[T any](r *Request) (body T, err error) {
	data, err := wire.ReadAll(r.Body, r.ContentLength, maxBody)
	if _, tooLong := errors.AsType[*wire.TooLongError](err); tooLong {
		return body, fault.New(fault.Limit, "The request is larger than the limit of %d MB.", maxBody>>20)
	} else if err != nil {
		return body, fault.New(fault.Invalid, "The request could not be read.")
	}
	if len(data) > 0 {
		if err := json.Unmarshal(data, &body, json.RejectUnknownMembers(true)); err != nil {
			return body, fault.New(fault.Invalid, "The request body is not what this route takes: %v", err)
		}
	}
	return body, nil
}

// param returns a part of the path. chi leaves it escaped if any part had to be.
func (r *Request) param(name string) string {
	value := chi.URLParam(r.Request, name)
	if unescaped, err := url.PathUnescape(value); err == nil && r.URL.RawPath != "" {
		return unescaped
	}
	return value
}

func number(name, text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if text != "" && (err != nil || n < 0) {
		return 0, fault.Field(name, "%s must be a whole number.", name)
	}
	return n, nil
}
