/* A charger and a battery for the emulated machine. Both follow the scratch register of the second
 * serial port, which the guest can write: 0 is plugged in. */
DefinitionBlock ("", "SSDT", 2, "GYM", "BATTERY", 1)
{
    Scope (\_SB)
    {
        OperationRegion (SWIT, SystemIO, 0x2FF, 1)
        Field (SWIT, ByteAcc, NoLock, Preserve) { UNPL, 8 }

        Device (AC0)
        {
            Name (_HID, "ACPI0003")
            Name (_PCL, Package () { \_SB })
            Method (_PSR) { If (UNPL) { Return (0) } Return (1) }
        }

        Device (BAT0)
        {
            Name (_HID, EisaId ("PNP0C0A"))
            Name (_PCL, Package () { \_SB })
            Name (_STA, 0x1F)
            Name (_BIF, Package () { 0, 50000, 50000, 1, 12000, 5000, 1000, 100, 100,
                                     "gym", "1", "LION", "gym" })
            Method (_BST)
            {
                If (UNPL) { Return (Package () { 1, 10000, 40000, 12000 }) }
                Return (Package () { 2, 10000, 40000, 12000 })
            }
        }
    }
}
