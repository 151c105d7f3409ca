package web

import "github.com/go-chi/chi/v5"

func apiRoutes(r chi.Router, o Options) {}
