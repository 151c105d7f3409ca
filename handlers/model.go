package handlers

import (
	"cmp"
	"strconv"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/views"
)

// ModelShow draws the form for chat's model.
func (h *Handlers) ModelShow(x *Exchange) error {
	return h.show(x, func() (views.Page, error) {
		model, err := h.Gateway.ModelSettings(x.user)
		return views.ModelSettings(model), err
	})
}

func postedModel(x *Exchange) (config.Model, error) {
	text := func(name string) string { return strings.TrimSpace(x.field(name)) }
	count := func(name string, into *int) error {
		n, err := strconv.ParseInt(text(name), 10, 32)
		if *into = int(n); text(name) != "" && (err != nil || n < 1) {
			return fault.Field(name, "Give a whole number from 1 up, or leave it empty.")
		}
		return nil
	}
	m := config.Model{BaseURL: text("baseUrl"), Name: text("name"), APIKey: text("apiKey"), Instructions: text("instructions"), TextOnly: text("textOnly") != ""}
	err := cmp.Or(m.Validate(), count("maxSteps", &m.MaxSteps), count("resultBytes", &m.ResultBytes))
	return m, err
}

// ModelSave saves the form.
func (h *Handlers) ModelSave(x *Exchange) error {
	model, err := postedModel(x)
	if err != nil {
		return err
	}
	if err := h.Gateway.SaveModel(x.ctx, x.user, model); err != nil {
		return err
	}
	return x.redirect(views.ModelPath, "Saved. Chat uses "+model.Name+" from its next step.")
}

// ModelTest tries what the form holds.
func (h *Handlers) ModelTest(x *Exchange) error {
	model, err := postedModel(x)
	if err = cmp.Or(err, x.patch(views.ModelTrial(nil, ""))); err != nil {
		return err
	}
	trial, err := h.Chat.TestModel(x.ctx, x.user, model)
	if fault.Is(err, fault.Unavailable) {
		return x.reveal("trial", views.ModelTrial(&trial, err.Error()))
	} else if err != nil {
		return err
	}
	return x.reveal("trial", views.ModelTrial(&trial, ""))
}

// ModelRemove leaves chat without a model.
func (h *Handlers) ModelRemove(x *Exchange) error {
	if err := h.Gateway.RemoveModel(x.ctx, x.user); err != nil {
		return err
	}
	return x.redirect(views.ModelPath, "Removed the model.")
}
