package skill

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	fileName = "SKILL.md"
	maxBytes = 1 << 20
)

// Set is what some folders held at one time. It is immutable.
type Set struct {
	Skills   []Skill
	Problems []Problem
	found    []found
}

// Problem says why a file or a folder gives no skill.
type Problem struct {
	Path    string `json:"path"`
	Message string `json:"message"`
}

// found is one version of a file, or the reason why a path cannot be read.
type found struct {
	path           string
	size, modified int64
	mode           fs.FileMode
	problem        string
}

// Read loads the skills of each folder: its own SKILL.md, and those of the
// folders in it. Of two with one name, the earlier wins. If no file has changed
// since last, which may be nil, it returns last.
func Read(folders []string, last *Set) *Set {
	set := &Set{}
	for _, folder := range folders {
		set.found = append(set.found, scan(folder)...)
	}
	if last != nil && slices.Equal(last.found, set.found) {
		return last
	}
	taken := map[string]string{}
	for _, f := range set.found {
		switch s, err := f.load(); {
		case err != nil:
			set.Problems = append(set.Problems, Problem{f.path, err.Error()})
		case taken[s.Name] == "":
			taken[s.Name], set.Skills = f.path, append(set.Skills, s)
		case taken[s.Name] != f.path:
			set.Problems = append(set.Problems, Problem{f.path, fmt.Sprintf("the name %s is taken by %s", s.Name, taken[s.Name])})
		}
	}
	return set
}

func scan(folder string) []found {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return []found{{path: folder, problem: unreadable(err)}}
	}
	files := fileIn(folder)
	for _, entry := range entries {
		if !entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, fileIn(filepath.Join(folder, entry.Name()))...)
		}
	}
	if len(files) == 0 {
		return []found{{path: folder, problem: "neither it nor a folder in it has a " + fileName}}
	}
	return files
}

func fileIn(folder string) []found {
	for _, name := range []string{fileName, strings.ToLower(fileName)} {
		path := filepath.Join(folder, name)
		if info, err := os.Stat(path); err == nil {
			return []found{{path: path, size: info.Size(), modified: info.ModTime().UnixNano(), mode: info.Mode()}}
		} else if errors.Is(err, fs.ErrPermission) {
			return []found{{path: folder, problem: unreadable(err)}}
		}
	}
	return nil
}

func unreadable(err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return "it cannot be read: " + err.Error()
}

func (f found) load() (Skill, error) {
	switch {
	case f.problem != "":
		return Skill{}, errors.New(f.problem)
	case !f.mode.IsRegular():
		return Skill{}, errors.New("it is not a regular file")
	case f.size > maxBytes:
		return Skill{}, errors.New("it is larger than 1 MB")
	}
	data, err := os.ReadFile(f.path)
	if err != nil {
		return Skill{}, errors.New(unreadable(err))
	}
	s, err := Parse(data, filepath.Base(filepath.Dir(f.path)))
	s.Path = f.path
	return s, err
}
