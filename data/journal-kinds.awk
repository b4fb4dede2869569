# Turns the preprocessed table of record kinds into the journalKinds file. No program of ours runs,
# so this also works when cross-compiling.
BEGIN { RS = "@" }
NR > 1 {
    gsub(/"/, " ")
    line = $2
    for (i = 3; i <= NF; i++)
        line = line " " $2 "." $i
    lines[$1] = line
}
END {
    for (number = 0; number < 256; number++)
        if (number in lines)
            print lines[number]
}
