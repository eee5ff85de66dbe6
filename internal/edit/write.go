package edit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file writes values in the style of the text around them.

var shortForm = regexp.MustCompile(`[\s\[,]!(?:Ref|GetAtt|Sub)\b`)

// usesShortForms reports whether the template has tags such as !Ref. One that has none may be read by a tool that knows none.
func (f *File) usesShortForms() bool { return !f.isJSON && shortForm.MatchString(f.Text) }

// GetAtt returns an Fn::GetAtt in the form that suits the template.
func (f *File) GetAtt(logicalID, attribute string) any {
	if f.usesShortForms() {
		return map[string]any{"Fn::GetAtt": logicalID + "." + attribute}
	}
	return map[string]any{"Fn::GetAtt": []any{logicalID, attribute}}
}

// indentUnit is by how much the template indents its resources.
func (f *File) indentUnit() string {
	resources, _ := f.find([]string{"Resources"})
	if children := f.childrenOf(resources); len(children) > 0 {
		return cmp.Or(strings.TrimPrefix(f.indentAt(children[0].start), f.indentAt(resources.start)), "  ")
	}
	return "  "
}

func entriesOf(value any) (entries Mapping, isMapping bool) {
	m, isMap := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(m)) {
		entries = append(entries, Entry{key, m[key]})
	}
	if ordered, ok := value.(Mapping); ok {
		return ordered, true
	}
	return entries, isMap
}

// blockEntry writes whole lines. An entry with no key is an item of a list.
func (f *File) blockEntry(indent string, e Entry) string {
	if e.Key == "" {
		return indent + "- " + f.inline(e.Value) + f.newline()
	}
	inner, isMapping := e.Value.(Mapping)
	items, _ := e.Value.([]any)
	for _, item := range items {
		inner = append(inner, Entry{Value: item})
	}
	if !isMapping && len(items) == 0 {
		return indent + f.inline(e.Key) + ": " + f.inline(e.Value) + f.newline()
	}
	written := indent + f.inline(e.Key) + ":" + f.newline()
	for _, each := range inner {
		written += f.blockEntry(indent+f.indentUnit(), each)
	}
	return written
}

// flowGap returns what stands between a comma and the next entry.
func (f *File) flowGap(parent *node) string {
	switch children := parent.children; {
	case len(children) > 0 && f.lineOf(children[0].start) > f.lineOf(parent.value):
		return f.newline() + f.indentAt(children[0].start)
	case f.isJSON && len(f.lines) <= 2:
		return ""
	}
	return " "
}

func (f *File) flowEntry(parent *node, e Entry) string {
	written := f.inline(e.Value)
	if indent, ownLine := strings.CutPrefix(f.flowGap(parent), f.newline()); ownLine && f.isJSON {
		var indented bytes.Buffer
		_ = json.Indent(&indented, []byte(written), indent, f.indentUnit()) // it has just been written as JSON
		written = strings.ReplaceAll(indented.String(), "\n", f.newline())
	}
	if e.Key == "" {
		return written
	}
	return f.inline(e.Key) + ": " + written
}

var (
	needsNoQuotes = regexp.MustCompile(`^[A-Za-z][-A-Za-z0-9_./]*(?:::[A-Za-z0-9]+)*$`)
	// CloudFormation's YAML reads these as something other than text.
	reserved = regexp.MustCompile(`(?i)^(?:y|n|yes|no|on|off|true|false|null)$`)
)

// inline writes a value on one line.
func (f *File) inline(value any) string {
	entries, isMapping := entriesOf(value)
	items, isList := value.([]any)
	var parts []string
	switch text, isText := value.(string); {
	case isMapping && len(entries) == 1 && f.usesShortForms() && isCall(entries[0]):
		return "!" + strings.TrimPrefix(entries[0].Key, "Fn::") + " " + f.inline(entries[0].Value)
	case isMapping:
		for _, e := range entries {
			parts = append(parts, f.inlineKey(e.Key)+": "+f.inline(e.Value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case isList:
		for _, item := range items {
			parts = append(parts, f.inline(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case isText && !f.isJSON && needsNoQuotes.MatchString(text) && !reserved.MatchString(text):
		return text
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // a scalar cannot fail
	return strings.TrimSuffix(encoded.String(), "\n")
}

// inlineKey quotes a key with a colon, which some YAML readers refuse within braces.
func (f *File) inlineKey(key string) string {
	if strings.Contains(key, ":") {
		return strconv.Quote(key)
	}
	return f.inline(key)
}

// isCall reports whether the entry is a function that has a short form. One tag cannot follow another, so its argument must be no mapping.
func isCall(e Entry) bool {
	_, isMapping := entriesOf(e.Value)
	return !isMapping && (e.Key == "Ref" || strings.HasPrefix(e.Key, "Fn::"))
}
