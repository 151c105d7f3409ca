package catalog

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
)

func TestEveryItemMakesASoundEntry(t *testing.T) {
	pinned := regexp.MustCompile(`@\d+\.\d+\.\d+$`)
	for _, item := range Items {
		answers := map[string]string{}
		for _, f := range item.Fields {
			answers[f.ID] = cmp.Or(f.Example, f.Default, "canary-token")
		}
		entry, plain, err := item.Entry(func(id string) string { return answers[id] })
		saved, secrets := entry.ExtractSecrets(item.ID, plain)
		switch text := fmt.Sprint(saved); {
		case cmp.Or(err, entry.Validate(), config.ValidName(item.ID)) != nil, len(entry.Warnings()) > 0, !slices.Contains(Groups, item.Group):
			t.Errorf("%s is not sound: %v %+v", item.ID, err, entry)
		case strings.Contains(strings.ReplaceAll(text, "<nil>", ""), "<"), strings.Contains(text, "canary"):
			t.Errorf("%s is saved as %s", item.ID, text)
		case (len(secrets) > 0) != slices.ContainsFunc(item.Fields, func(f Field) bool { return f.Secret }):
			t.Errorf("%s stores %v", item.ID, secrets)
		case len(secrets) > 0 && entry.Command == "npx" && !pinned.MatchString(entry.Args[1]):
			t.Errorf("%s holds a credential and is not pinned", item.ID)
		}
	}
}

func TestFieldsAreChecked(t *testing.T) {
	for id, field := range map[string]string{"filesystem": "folder", "browser_playwright": "browser"} {
		item, _ := Find(id)
		_, _, err := item.Entry(func(id string) string { return map[string]string{"browser": "--other"}[id] })
		if err == nil || fault.From(err).Field != field {
			t.Errorf("%s: %v", id, err)
		}
	}
}
