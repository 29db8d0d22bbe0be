class_name Teams

const COLORS: Dictionary[StringName, Color] = {
	&"TEAM_RED": Color("ff5a4d"),
	&"TEAM_BLUE": Color("3fa9ff"),
	&"TEAM_NONE": Color("c9d1dc"),
}
