// Package handlers answers the browser: decode, call one operation, draw.
//
// A page handler passes show a function that loads its views.Page. The same URL
// then serves the page and, to Datastar, its stream. An action reads a posted
// form and answers with patches. It leaves its errors to Serve, which puts each
// beside its field, in a toast or on a page.
package handlers

import (
	"errors"
	"log/slog"
	"net/http"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/chat"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/views"
)

// Cookie keeps a browser's sign-in token.
type Cookie interface {
	Token(r *http.Request) string
	// Set deletes the cookie if token is empty.
	Set(w http.ResponseWriter, r *http.Request, token string) error
}

// Handlers holds what the handlers share. It is safe for concurrent use.
type Handlers struct {
	Gateway *gateway.Gateway
	Chat    *chat.Service
	Auth    *auth.Service
	Cookie  Cookie
	Logger  *slog.Logger

	serverList drawing
}

// Serve adapts a handler to net/http, and draws the error that it returns.
func (h *Handlers) Serve(handle func(*Exchange) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		x := newExchange(w, r)
		err := x.readForm(h.formLimit(x.user))
		if err == nil {
			err = handle(x)
		}
		if err != nil && x.ctx.Err() == nil && !errors.Is(err, errGone) {
			h.fail(x, err)
		}
	}
}

// formLimit leaves an admin room for the largest document, whose line breaks a browser doubles.
func (h *Handlers) formLimit(user auth.User) int64 {
	if !user.IsAdmin() {
		return MaxBody
	}
	return MaxBody + 2*int64(h.Gateway.Limits().DocumentBytes)
}

// logFault logs the errors whose cause the user is not told.
func (h *Handlers) logFault(x *Exchange, err error) {
	if fault.From(err).Code == fault.Internal && x.ctx.Err() == nil {
		h.Logger.Error("request failed", "method", x.r.Method, "path", x.r.URL.Path, "error", err)
	}
}

func (h *Handlers) fail(x *Exchange, err error) {
	h.logFault(x, err)
	problem := fault.From(err)
	// If drawing the error fails too, the browser has gone and nobody is left to tell.
	reading := x.r.Method == http.MethodGet
	switch status, page := problem.Code.HTTPStatus(), views.Failure(problem, reading); {
	case x.byDatastar() && reading:
		_ = x.effect("lost", "", problem.Message)
	case x.byDatastar() && problem.Field != "":
		_ = x.effect("invalid", problem.Field, problem.Message)
	case x.byDatastar():
		_ = x.toast(views.Bad, problem.Message)
	case x.user.ID == "":
		_ = x.render(status, views.Entrance(page))
	default:
		_ = x.render(status, views.Layout(h.frame(x), page, false))
	}
}

// Refuse answers every request with one error.
func (h *Handlers) Refuse(problem error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { h.fail(newExchange(w, r), problem) }
}

// Home sends users to the first page that they may see.
func (h *Handlers) Home(x *Exchange) error {
	if x.user.IsAdmin() {
		return x.redirect(views.ServersPath, "")
	}
	return x.redirect(views.ChatPath, "")
}
