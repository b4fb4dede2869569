# Counts, by folder, the lines of gcov's annotated sources that ran.

BEGIN {
    FS = ":"
    # The folders in which a miss costs most, and the share of their lines that tests must reach.
    guarded = " journal sandbox core/model "
    floor = 90
}
function row(name, hit, all) {
    return sprintf("%-16s %6d %6d %6.1f%%", name, all, all - hit, 100 * hit / all)
}
FNR == 1 { folder = FILENAME; gsub(/^lines\/|\/[^\/]*$/, "", folder); split("", seen) }
# Functions that share a line are listed again, one by one.
$1 ~ /[0-9#=]/ && $2 ~ /^ *[0-9]+$/ && !seen[$2]++ {
    lines[folder]++; all++
    if ($1 ~ /[1-9]/) { reached[folder]++; hit++ }
}
END {
    printf "%-16s %6s %6s %7s\n", "folder", "lines", "missed", "reached"
    fflush()
    for (folder in lines) {
        low = index(guarded, " " folder " ") && 100 * reached[folder] <= floor * lines[folder]
        print row(folder, reached[folder], lines[folder]) (low ? "  not above " floor "%" : "") | "sort"
        status += low
    }
    close("sort")
    print row("all", hit, all)
    exit status > 0
}
