package awssim

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/enisweep/enisweep/internal/awssim/wire"
)

// fields gives, for each filter that a listing accepts, an item's values.
type fields[T any] map[string]func(T) []string

// listing is one of EC2's Describe calls.
type listing[T any] struct {
	set      string // the response's element
	idParam  string // the parameter that asks by id
	notFound string
	maxPage  int // zero: the call has no pages
	id       func(T) string
	tags     func(T) Tags
	fields   fields[T]
	render   func(T) wire.Object
}

// describe serves the call from n items. at returns false for one that is not to be seen.
func (l listing[T]) describe(w *World, c *call, n int, at func(i int) (T, bool)) (wire.Object, *wire.Error) {
	matches, err := l.filter(w, c)
	if err != nil {
		return nil, err
	}
	ids, size := wire.List(c.form, l.idParam), 0
	if c.form.Has("MaxResults") {
		size, _ = strconv.Atoi(c.form.Get("MaxResults"))
		if len(ids) > 0 {
			return nil, wire.Errorf("InvalidParameterCombination", "The parameter %s cannot be used with the parameter maxResults", l.idParam)
		}
		if size < 5 || size > l.maxPage {
			return nil, wire.Errorf("InvalidParameterValue", "Value ( %d ) for parameter maxResults is invalid. Expecting a value from 5 to %d.", size, l.maxPage)
		}
	}
	token, afterEmpty := strings.CutSuffix(c.form.Get("NextToken"), "+")
	start, err := pageStart(token)
	if err != nil {
		return nil, err
	}
	if size > 0 && w.set.EmptyPages && !afterEmpty {
		return wire.Object{l.set: []wire.Object{}, "nextToken": strconv.Itoa(start) + "+"}, nil
	}
	if size > 0 {
		size = w.pageSize(size)
	}
	items, next, missing := []wire.Object{}, "", slices.Clone(ids)
	for i := start; i < n && !c.empty; i++ {
		item, ok := at(i)
		if !ok || len(ids) > 0 && !slices.Contains(ids, l.id(item)) {
			continue
		}
		missing = slices.DeleteFunc(missing, func(id string) bool { return id == l.id(item) })
		if !matches(item) {
			continue
		}
		if size > 0 && len(items) == size {
			next = strconv.Itoa(i)
			break
		}
		o := l.render(item)
		o["tagSet"] = tagList(l.tags(item), "key", "value")
		items = append(items, o)
	}
	if len(missing) > 0 {
		return nil, wire.Errorf(l.notFound, "The ID '%s' does not exist", missing[0])
	}
	return wire.Object{l.set: items, "nextToken": next}, nil
}

// filter compiles the request's filters: all must match, each by any of its values.
func (l listing[T]) filter(w *World, c *call) (func(T) bool, *wire.Error) {
	var tests []func(T) bool
	total := 0
	for i := 1; c.form.Has("Filter." + strconv.Itoa(i) + ".Name"); i++ {
		prefix := "Filter." + strconv.Itoa(i)
		name, values := c.form.Get(prefix+".Name"), wire.List(c.form, prefix+".Value")
		total += len(values)
		if i > 50 || len(values) > 200 || w.set.FilterLimitPerRequest && total > 200 || slices.ContainsFunc(values, func(v string) bool { return len(v) > 255 }) {
			return nil, wire.Errorf("FilterLimitExceeded", "The maximum number of filter values specified on a single call is 200")
		}
		field := l.field(name)
		if field == nil {
			return nil, wire.Errorf("InvalidParameterValue", "The filter '%s' is invalid", name)
		}
		if len(values) == 0 && w.set.EmptyFilterMatchesAll {
			continue
		}
		accepts := matcher(values)
		tests = append(tests, func(item T) bool { return slices.ContainsFunc(field(item), accepts) })
	}
	return func(item T) bool {
		return !slices.ContainsFunc(tests, func(test func(T) bool) bool { return !test(item) })
	}, nil
}

func matcher(values []string) func(string) bool {
	exact, patterns := map[string]bool{}, []string{}
	for _, v := range values {
		if strings.ContainsAny(v, `*?\`) {
			patterns = append(patterns, v)
		} else {
			exact[v] = true
		}
	}
	return func(s string) bool {
		return exact[s] || slices.ContainsFunc(patterns, func(p string) bool { return wire.Match(p, s) })
	}
}

func (l listing[T]) field(name string) func(T) []string {
	if name == "tag-key" {
		return func(item T) []string { return slices.Collect(maps.Keys(l.tags(item))) }
	}
	if key, ok := strings.CutPrefix(name, "tag:"); ok {
		return func(item T) []string {
			value, ok := l.tags(item)[key]
			return choose(ok, []string{value}, nil)
		}
	}
	return l.fields[name]
}

func one[T any](field func(T) string) func(T) []string {
	return func(item T) []string { return []string{field(item)} }
}

func tagList(tags Tags, keyName, valueName string) []wire.Object {
	return each(slices.Sorted(maps.Keys(tags)), func(key string) wire.Object {
		return wire.Object{keyName: key, valueName: choose[any](tags[key] == "", wire.Empty, tags[key])}
	})
}

func pageStart(token string) (int, *wire.Error) {
	start, err := strconv.Atoi(cmp.Or(token, "0"))
	if err != nil || start < 0 {
		return 0, wire.Errorf("InvalidPaginationToken", "The pagination token is not valid")
	}
	return start, nil
}

func (w *World) pageSize(limit int) int { return min(limit, cmp.Or(w.set.PageSize, limit)) }

// page returns one page of the items that render, and the token of the next.
func page[T any](w *World, items []T, token string, limit int, render func(T) wire.Object) ([]wire.Object, string, *wire.Error) {
	start, err := pageStart(token)
	out := []wire.Object{}
	for i := start; i < len(items) && err == nil; i++ {
		if o := render(items[i]); o != nil {
			if len(out) == w.pageSize(limit) {
				return out, strconv.Itoa(i), nil
			}
			out = append(out, o)
		}
	}
	return out, "", err
}

// limit reads a page size, which the service caps.
func (c *call) limit(param string, most int) int {
	n, _ := strconv.Atoi(c.form.Get(param))
	return choose(n > 0, min(n, most), most)
}
