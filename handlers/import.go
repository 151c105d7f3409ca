package handlers

import (
	"cmp"
	"io"
	"mime/multipart"
	"strings"

	"mcpconsole/internal/fault"
	"mcpconsole/internal/foreign"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/plain"
	"mcpconsole/views"
)

// ImportShow draws the import page, with the preview of a file that was found, if one is named.
func (h *Handlers) ImportShow(x *Exchange) (err error) {
	form := views.ImportForm{Found: x.query("found")}
	// Nothing on the page is live, so its stream need not read the files again.
	if !x.byDatastar() && form.Found == "" {
		form.Offered, err = h.Gateway.FoundConfigs(x.user)
	} else if !x.byDatastar() {
		form.Result, err = h.Gateway.Import(x.ctx, x.user, gateway.ImportRequest{Found: form.Found, DryRun: true})
	}
	return h.show(x, func() (views.Page, error) { return views.Import(form), err })
}

// ImportPreview shows what the posted file would add.
func (h *Handlers) ImportPreview(x *Exchange) error {
	request, err := importRequest(x)
	if err != nil {
		return err
	}
	request.DryRun = true
	result, err := h.Gateway.Import(x.ctx, x.user, request)
	if err != nil {
		return cmp.Or(x.patch(views.ImportPreview(gateway.ImportResult{})), besideSource(request, err))
	}
	return x.reveal("import-preview", views.ImportPreview(result))
}

// ImportApply imports the servers that are ticked in the preview.
func (h *Handlers) ImportApply(x *Exchange) error {
	request, err := importRequest(x)
	if err != nil {
		return err
	}
	request.Only, request.Mark, request.Disabled = x.r.PostForm["only"], x.field("mark"), x.field("disabled") != ""
	if len(request.Only) == 0 || request.Mark == "" {
		return fault.New(fault.Invalid, "Tick at least one server in the preview.")
	}
	request.Answers = map[string]string{}
	for name := range x.r.PostForm {
		if id, isAnswer := strings.CutPrefix(name, views.AnswerField); isAnswer {
			request.Answers[id] = x.field(name)
		}
	}
	result, err := h.Gateway.Import(x.ctx, x.user, request)
	if err != nil {
		return besideSource(request, err)
	}
	return x.redirect(views.ServersPath, "Imported "+plain.Count(result.Added, "server")+".")
}

// importRequest reads the file that was found, chosen or pasted.
func importRequest(x *Exchange) (request gateway.ImportRequest, err error) {
	request = gateway.ImportRequest{Found: x.field("found"), File: foreign.File{Text: x.field("text")}}
	if form := x.r.MultipartForm; form != nil && len(form.File["file"]) > 0 && x.field("by") != "paste" {
		if request.File, err = uploaded(form.File["file"]); err != nil {
			return request, fault.Field("file", "%w", err)
		}
	} else if x.field("by") == "file" {
		return request, fault.Field("file", "Choose a file.")
	}
	request.File.Format = x.field("format")
	return request, nil
}

func uploaded(headers []*multipart.FileHeader) (foreign.File, error) {
	files := make([]foreign.File, len(headers))
	for i, header := range headers {
		content, err := header.Open()
		if err != nil {
			return foreign.File{}, err
		}
		data, err := io.ReadAll(content)
		if err = cmp.Or(err, content.Close()); err != nil {
			return foreign.File{}, err
		}
		if files[i], err = foreign.NewFile(header.Filename, data); err != nil {
			return foreign.File{}, err
		}
	}
	return foreign.Together(files)
}

// besideSource puts a mistake in the file under the field that the file came from.
func besideSource(request gateway.ImportRequest, err error) error {
	if !fault.Is(err, fault.Invalid) {
		return err
	} else if request.File.Name != "" {
		return fault.Field("file", "%w", err)
	}
	return fault.Field("text", "%w", err)
}

// ExportShow draws the servers in another program's format.
func (h *Handlers) ExportShow(x *Exchange) (err error) {
	var exported foreign.Exported
	if !x.byDatastar() { // an export is logged, and the page's stream is not one
		exported, err = h.Gateway.Export(x.ctx, x.user, cmp.Or(x.query("format"), foreign.OpenClaw))
	}
	if err == nil && x.query("download") != "" {
		x.w.Header().Set("Content-Type", "application/json")
		x.w.Header().Set("Content-Disposition", `attachment; filename="`+exported.Format+`.json"`)
		_, err = io.WriteString(x.w, exported.Text)
		return gone(err)
	}
	return h.show(x, func() (views.Page, error) { return views.Export(exported), err })
}
