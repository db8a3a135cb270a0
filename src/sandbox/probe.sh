# Arguments: a loopback port, then the paths that must be unreadable. Prints a line per result.
port=$1
shift

read -r greeting < control && echo "$greeting"

number=0
for path do
    if [ -d "$path" ]; then
        for entry in "$path"/* "$path"/.[!.]*; do
            if [ -e "$entry" ]; then echo "read $number"; break; fi
        done
    elif [ -f "$path" ] && (: < "$path"); then
        echo "read $number"
    fi
    number=$((number + 1))
done

(: > planted)
(echo changed >> control)
chmod 777 control

has() { command -v "$1" > /dev/null; }
if has bash; then
    bash -c ': <> "/dev/tcp/127.0.0.1/$0"' "$port"
elif has nc; then
    nc -w 1 127.0.0.1 "$port" < /dev/null
elif has python3; then
    python3 -c 'import socket, sys; socket.create_connection(("127.0.0.1", sys.argv[1]), 1)' "$port"
else
    exit 0
fi
echo dialled
