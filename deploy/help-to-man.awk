# Turns a program's --help into a man page. The environment gives NAME, SUMMARY, VERSION and SEE_ALSO.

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

BEGIN {
    printf ".TH %s 1 \"\" \"Troupe %s\" \"Troupe Manual\"\n.nh\n.ad l\n", toupper(ENVIRON["NAME"]), ENVIRON["VERSION"]
    print ".SH NAME\n" ENVIRON["NAME"] " \\- " ENVIRON["SUMMARY"] "\n.SH SYNOPSIS"
}

!described && (sub(/^[Uu]sage: /, "") || /^     /) { entry($0, "\\fB"); next }
!described { print ".SH DESCRIPTION"; described = 1; in_prose = 1 }

/^$/ { in_prose = 0; next }
/^    / { sub(/^ +/, ""); print literal($0); next }
/^  / { entry($0, "\\fB"); in_prose = 0; next }
{ print (in_prose ? "" : ".PP\n") literal($0); in_prose = 1 }

END {
    print ".SH SEE ALSO"
    count = split(ENVIRON["SEE_ALSO"], pages, " ")
    for (i = 1; i <= count; i++) if (pages[i] != ENVIRON["NAME"]) print ".BR " pages[i] " (1),"
    print "and the pages in\n.I share/doc/troupe\nunder the same prefix."
}
