# Turns a program's --help, followed by man-sections.txt, into a man page.
# The environment gives NAME, SUMMARY, VERSION and SEE_ALSO.

function literal(text,    parts, count, i, result) {
    count = split(text, parts, /\\/)
    for (i = 1; i <= count; i++) result = result (i > 1 ? "\\e" : "") parts[i]
    gsub(/-/, "\\-", result)
    gsub(/'/, "\\(aq", result)
    return "\\&" result
}

# A term and its help are two or more spaces apart, or on lines of their own.
function entry(text, term_font) {
    sub(/^ +/, "", text)
    if (!match(text, /  +/)) {
        print ".TP\n" term_font literal(text) "\\fR"
    } else {
        print ".TP\n" term_font literal(substr(text, 1, RSTART - 1)) "\\fR\n" literal(substr(text, RSTART + RLENGTH))
    }
}

function begin_section(title) {
    if (title != section) print ".SH " title
    section = title
}

BEGIN {
    printf ".TH %s 1 \"\" \"Troupe %s\" \"Troupe Manual\"\n.nh\n.ad l\n", toupper(ENVIRON["NAME"]), ENVIRON["VERSION"]
    print ".SH NAME\n" ENVIRON["NAME"] " \\- " ENVIRON["SUMMARY"] "\n.SH SYNOPSIS"
}

NR != FNR && /^\[/ { is_ours = $0 == "[" ENVIRON["NAME"] "]"; next }
NR != FNR && is_ours && /^[A-Z]/ { begin_section($0) }
NR != FNR && is_ours && /^  / { entry($0, "\\fB") }
NR != FNR { next }

!described && (sub(/^[Uu]sage: /, "") || /^     /) { entry($0, "\\fB"); next }
!described { begin_section("DESCRIPTION"); described = 1; in_prose = 1 }

/^  -/ || /^options:$/ { begin_section("OPTIONS") }
/^options:$/ { next }
/^$/ { in_prose = 0; next }
/^    / { sub(/^ +/, ""); print literal($0); next }
/^  / { entry($0, "\\fB"); in_prose = 0; next }
{ print (in_prose ? "" : ".PP\n") literal($0); in_prose = 1 }

END {
    begin_section("SEE ALSO")
    count = split(ENVIRON["SEE_ALSO"], pages, " ")
    for (i = 1; i <= count; i++) if (pages[i] != ENVIRON["NAME"]) print ".BR " pages[i] " (1),"
    print "and the pages in\n.I share/doc/troupe\nunder the same prefix."
}
