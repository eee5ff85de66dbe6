package iam

import (
	"fmt"
	"testing"
)

func TestConditions(t *testing.T) {
	const document = `{"Statement": {"Effect": "Allow", "Action": "EC2:Delete*", "Resource": "*", "Condition": {%q: {"Key": %s}}}}`
	for _, c := range []struct {
		operator, values string
		want             [3]bool // for the value "abc", the value "x", and no key
	}{
		{"StringEquals", `["abc", "a*"]`, [3]bool{true, false, false}},
		{"StringEquals", `"a*"`, [3]bool{}},
		{"StringNotEquals", `"abc"`, [3]bool{false, true, true}},
		{"StringLikeIfExists", `"a?c"`, [3]bool{true, false, true}},
		{"ArnNotLike", `"*c"`, [3]bool{false, true, true}},
		{"ForAnyValue:StringNotEquals", `"abc"`, [3]bool{false, true, false}},
		{"ForAllValues:StringEquals", `"abc"`, [3]bool{true, false, true}},
		{"Null", `false`, [3]bool{true, true, false}},
		{"Null", `"true"`, [3]bool{false, false, true}},
	} {
		p, err := Parse(fmt.Appendf(nil, document, c.operator, c.values))
		if err != nil {
			t.Fatal(err)
		}
		var got [3]bool
		for i, keys := range []map[string]string{{"key": "abc"}, {"key": "x"}, nil} {
			got[i] = p.Allows("ec2:DeleteSubnet", Resource{ARN: "arn", Keys: keys})
		}
		if got != c.want {
			t.Errorf("%s %s = %v, want %v", c.operator, c.values, got, c.want)
		}
	}
	if _, err := Parse(fmt.Appendf(nil, document, "StringEqual", `"a"`)); err == nil {
		t.Error("an unknown operator was accepted")
	}
}
