package handlers

import (
	"mcpconsole/internal/config"
	"mcpconsole/internal/gateway"
	"mcpconsole/views"
)

// SessionDisclosure draws a session's two modes with what each costs, and its skills.
func (h *Handlers) SessionDisclosure(x *Exchange) error {
	return h.showSession(x, func(s views.Session) (views.Page, error) {
		disclosure, err := h.Gateway.Disclosure(x.user, s.ID)
		if err != nil {
			return views.Page{}, err
		}
		list, err := h.Gateway.SkillList(x.ctx, x.user, s.ID)
		var paging views.Paging
		list.Skills, paging = views.Paginate(list.Skills, x.r.URL.Query(), func(k gateway.Skill) string { return k.Name + " " + k.Description })
		return views.SessionDisclosure(s, disclosure, list, paging), err
	})
}

// SessionDisclose changes a session's mode.
func (h *Handlers) SessionDisclose(x *Exchange) error {
	return h.Gateway.UpdateSession(x.ctx, x.user, x.r.PathValue("session"), gateway.SessionOptions{Disclosure: config.Disclosure(x.query("mode"))})
}
